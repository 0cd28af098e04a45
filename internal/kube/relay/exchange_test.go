package relay

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

var writeMethods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

func TestNewConnectionsResumeTheTLSSession(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.onRequest(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Connection", "close")
		if !req.TLS.DidResume {
			w.WriteHeader(http.StatusCreated)
		}
	})
	c := open(t, sourceOf(server), Options{})
	c.post("/api/x", "").want(t, http.StatusCreated)
	c.post("/api/x", "").want(t, http.StatusOK)
}

func TestAWriteThatWasSentIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	for _, method := range writeMethods {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			server := newAPIServer(t)
			// The answer is lost once on a new connection, and once on a reused one.
			ok := answer(http.StatusOK, "")
			server.onRequest(inTurn(hangUp, ok, hangUp, ok))
			c := open(t, sourceOf(server), Options{trustFor: time.Hour})
			c.send(c.request(method, "/api/x", "")).wantStatus(t, http.StatusBadGateway, "outcome unknown", clusterName)
			wantCount(t, server.requests("/api/x"), 1)
			c.post("/api/other", "").want(t, http.StatusOK)
			c.send(c.request(method, "/api/x", "")).wantStatus(t, http.StatusBadGateway, "outcome unknown", clusterName)
			wantCount(t, server.requests("/api/x"), 2)
		})
	}
}

func TestTheAnswerToAWriteIsPassedOn(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusForbidden, http.StatusConflict, http.StatusTooManyRequests, http.StatusInternalServerError} {
		server := newAPIServer(t)
		server.onRequest(answer(code, "as sent"))
		open(t, sourceOf(server), Options{}).post("/api/x", "").want(t, code, "as sent")
		wantCount(t, server.requests("/api/x"), 1)
	}
}

func TestAWriteThatNeverLeftIsHeld(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.onReadyz(inTurn(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close")
		_, _ = io.WriteString(w, "ok")
	}, answer(http.StatusOK, "ok")))
	open(t, sourceOf(server), Options{}).post("/api/x", "data").want(t, http.StatusOK, "data")
	wantCount(t, server.requests("/api/x"), 1)
}

// cutAfter sends size bytes of an answer and hangs up.
func cutAfter(size int) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", size))
		_ = http.NewResponseController(w).Flush()
		hangUp(w, req)
	}
}

func TestAReadIsSentAgain(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]http.HandlerFunc{
		"no answer":      hangUp,
		"half an answer": cutAfter(100),
		"a server error": answer(http.StatusInternalServerError, "etcd is closing"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newAPIServer(t)
			whole := answer(http.StatusOK, "whole")
			// The fault comes once on a new connection, and once on an open one.
			server.onRequest(inTurn(fault, whole, fault, whole))
			c := open(t, sourceOf(server), Options{trustFor: time.Hour})
			for range 2 {
				if reply := c.get("/api/x"); reply.body != "whole" {
					t.Errorf("got %+v, want the whole answer", reply)
				}
			}
			wantNothingToReport(t, c)
		})
	}
}

func TestAReadyServersErrorReachesTheClient(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusInternalServerError, http.StatusServiceUnavailable} {
		server := newAPIServer(t)
		server.onRequest(answer(code, "as sent"))
		c := open(t, sourceOf(server), Options{})
		c.get("/apis/metrics.k8s.io/v1beta1").want(t, code, "as sent")
		c.get("/apis/metrics.k8s.io/v1beta1").want(t, code, "as sent")
		wantNothingToReport(t, c)
	}
}

func TestAnUnreadyServersErrorIsALostRead(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	broken := answer(http.StatusInternalServerError, "etcd is down")
	server.set(func(s *apiServer) { s.readyz, s.serve = broken, broken })
	c := open(t, sourceOf(server), Options{readyzGrace: time.Nanosecond})
	c.get("/api/x").want(t, http.StatusInternalServerError)
	if report := c.Close(); report.LostReads != 1 {
		t.Errorf("got %+v, want a lost read", report)
	}
}

func TestALongAnswerThatIsCutIsALostRead(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.onRequest(cutAfter(maxReadAhead + mebibyte))
	c := open(t, sourceOf(server), Options{})
	if reply := c.get("/api/x"); reply.err == nil {
		t.Errorf("got %d bytes as a whole answer", len(reply.body))
	}
	if report := c.Close(); report.LostReads != 1 {
		t.Errorf("got %+v, want a lost read", report)
	}
}

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	t.Parallel()
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		t.Run(method, func(t *testing.T) {
			t.Parallel()
			server := newAPIServer(t)
			c := open(t, sourceOf(server), Options{})
			c.send(c.request(method, "/api/x", "")).want(t, http.StatusOK)
			server.set(func(s *apiServer) { s.token = "the-second-token" })
			c.send(c.request(method, "/api/x", "")).want(t, http.StatusOK)
			wantNothingToReport(t, c)
		})
	}
}

func TestAWriteThatGotA401IsSentAgain(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	// The token dies between the check and the write.
	server.onGateway(func(w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		if req.URL.Path == "/api" {
			server.set(func(s *apiServer) { s.token = "the-second-token" })
		}
		next(w, req)
	})
	open(t, sourceOf(server), Options{}).post("/api/x", "data").want(t, http.StatusOK, "POST /api/x data")
	wantCount(t, server.requests("/api/x"), 2)
}

func TestADeadTokenEndsInA401ThatSaysWhy(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]func(*apiServer){
		"readyz refuses it too": func(s *apiServer) { s.token = "another" },
		"readyz is open to all": func(s *apiServer) { s.serve = answer(http.StatusUnauthorized, "Unauthorized") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newAPIServer(t)
			source := fixedSource(server.config())
			server.set(kill)
			c := open(t, source, Options{readyzGrace: 300 * time.Millisecond})
			why := []string{clusterName, "rejected the credentials", "Check that they are for this cluster"}
			c.get("/api/x").wantStatus(t, http.StatusUnauthorized, why...)
			c.post("/api/x", "").wantStatus(t, http.StatusUnauthorized, why...)
			// client-go would put a phrase of its own in place of a 401's text here.
			c.get("/version").want(t, http.StatusBadGateway, "rejected the credentials")
			if progress := c.progress(); strings.Contains(progress, "go through again") {
				t.Errorf("no request went through, but the progress is:\n%s", progress)
			}
			if report := c.Close(); report.LostReads != 2 || !strings.Contains(report.FirstVerdict.Reason, "401") {
				t.Errorf("got %+v, want a read lost to a 401", report)
			}
		})
	}
}
