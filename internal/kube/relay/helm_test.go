package relay

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"
)

const webRelease = "/api/v1/namespaces/shop/secrets?labelSelector=name%3Dweb%2Cowner%3Dhelm"

func (c *client) helmRequest(uri string) *http.Request {
	req := c.request(http.MethodGet, uri, "")
	req.Header.Set("User-Agent", "terraform-provider-helm_v3.1.2_x5/v0.0.0 (linux/amd64) kubernetes/$Format")
	return req
}

func TestHelmGetsPastAFailingVersionToItsRelease(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		version http.HandlerFunc
		want    string
	}{
		"answered":     {answer(http.StatusOK, `{"gitVersion": "v1.34.0"}`), "v1.34.0"},
		"forbidden":    {answer(http.StatusForbidden, forbiddenBody), "{}"},
		"rate limited": {answer(http.StatusTooManyRequests, ""), "{}"},
		"server error": {answer(http.StatusInternalServerError, ""), "{}"},
		"no response":  {hangUp, "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newAPIServer(t)
			server.onRequest(inTurn(tc.version, answer(http.StatusOK, "the release")))
			c := open(t, sourceOf(server), Options{HoldFor: time.Hour})
			c.send(c.helmRequest("/version")).want(t, http.StatusOK, tc.want)
			c.send(c.helmRequest(webRelease)).want(t, http.StatusOK, "the release")
			wantNothingToReport(t, c)
		})
	}
}

func TestAnOutageNamesTheReleaseThatHelmAskedFor(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	c := open(t, sourceOf(server), Options{HoldFor: time.Hour})
	c.send(c.helmRequest("/version")).want(t, http.StatusOK)
	lookup := c.start(c.helmRequest(webRelease))
	c.awaitProgress("holding requests")
	wantText(t, c.events.helmNote(), "shop/web")

	c.Interrupt()
	lookup().wantStatus(t, http.StatusServiceUnavailable)
	c.post("/api/x", "").wantStatus(t, http.StatusServiceUnavailable, "still installed", "terraform import ADDRESS shop/web")
	// Whoever uses the version gets the real one or an error.
	c.send(c.helmRequest("/version?timeout=32s")).want(t, http.StatusBadGateway)
	c.get("/version").want(t, http.StatusBadGateway)
	if report := c.Close(); report.LostReads != 3 || !slices.Equal(report.Releases, []string{"shop/web"}) {
		t.Errorf("got %+v, want three lost reads and the release", report)
	}
}

// releaseFaults are the ways in which a server that answers can fail Helm's read of a release.
var releaseFaults = map[string]func(*apiServer){
	"forbidden":        func(s *apiServer) { s.serve = answer(http.StatusForbidden, forbiddenBody) },
	"not found":        func(s *apiServer) { s.serve = answer(http.StatusNotFound, "") },
	"rate limited":     func(s *apiServer) { s.serve = answer(http.StatusTooManyRequests, "") },
	"server error":     func(s *apiServer) { s.serve = answer(http.StatusInternalServerError, "") },
	"unauthorized":     func(s *apiServer) { s.serve = answer(http.StatusUnauthorized, "") },
	"all unauthorized": func(s *apiServer) { s.readyz = answer(http.StatusUnauthorized, "") },
	"cut late":         func(s *apiServer) { s.serve = cutAfter(maxReadAhead + mebibyte) },
	"etcd is down": func(s *apiServer) {
		s.readyz = answer(http.StatusInternalServerError, "[-]etcd failed")
		s.serve = answer(http.StatusGatewayTimeout, "")
	},
}

func TestAReleaseReadOutlastsEveryShorterLimit(t *testing.T) {
	t.Parallel()
	for name, fault := range releaseFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newAPIServer(t)
			server.set(fault)
			c := open(t, sourceOf(server), Options{HoldFor: time.Hour, readyzGrace: time.Nanosecond, denialGrace: time.Nanosecond})
			read := c.start(c.helmRequest(webRelease))
			eventually(t, "a third try", func() bool { return len(server.requests("/readyz")) >= 3 || c.events.report().LostReads > 0 })
			server.onRequest(answer(http.StatusOK, "the release"))
			server.onReadyz(answer(http.StatusOK, "ok"))
			read().want(t, http.StatusOK, "the release")
			if report := c.Close(); report.LostReads != 0 {
				t.Errorf("got %+v, want no lost read", report)
			}
		})
	}
}

func TestAReleaseReadGetsAWholeHoldAfterAnotherHasExpired(t *testing.T) {
	t.Parallel()
	h := &holdingTransport{holdFor: time.Hour, denialGrace: time.Minute}
	h.holdExpired.Store(true)
	if policy := h.policy(&exchange{isReleaseRead: true}); policy.Timeout != time.Hour || policy.DenialGrace != time.Hour {
		t.Errorf("got %+v", policy)
	}
}

func TestALostReleaseIsReportedOnceAndBeforeHelmLearnsOfIt(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.set(releaseFaults["forbidden"])
	lost := make(chan string, 2)
	c := open(t, sourceOf(server), Options{HoldFor: 100 * time.Millisecond, OnLostRelease: func(advice string) { lost <- advice }})
	for range 2 {
		c.send(c.helmRequest(webRelease)).wantStatus(t, http.StatusServiceUnavailable, "hold_for", "import ADDRESS shop/web")
		if len(lost) != 1 {
			t.Fatalf("the release was reported %d times", len(lost))
		}
	}
	wantText(t, <-lost, "still installed", "import ADDRESS shop/web")
}

func TestAReleaseThatHelmStopsWaitingForIsLost(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	c := open(t, sourceOf(server), Options{HoldFor: time.Hour})
	ctx, cancel := context.WithCancel(t.Context())
	read := c.start(c.helmRequest(webRelease).WithContext(ctx))
	c.awaitProgress("holding requests")
	cancel()
	read()
	if report := c.Close(); !slices.Equal(report.Releases, []string{"shop/web"}) || report.LostReads != 1 {
		t.Errorf("got %+v, want the release", report)
	}
}

func TestAnInterruptEndsAReadThatAnUnreadyServerHasTaken(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.onReadyz(answer(http.StatusInternalServerError, "[-]etcd failed"))
	server.onRequest(func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	c := open(t, sourceOf(server), Options{HoldFor: time.Hour, readyzGrace: time.Nanosecond})
	read := c.start(c.helmRequest(webRelease))
	eventually(t, "the read to arrive", func() bool { return len(server.requests("/api/v1")) > 0 })
	c.Interrupt()
	read().wantStatus(t, http.StatusServiceUnavailable, "interrupted", "shop/web")
}

func TestAnInterruptLetsAHealthyServerFinishARead(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	c := open(t, sourceOf(server), Options{})
	server.onRequest(func(w http.ResponseWriter, req *http.Request) {
		c.Interrupt()
		time.Sleep(2 * interruptGrace)
		answer(http.StatusOK, "the release")(w, req)
	})
	c.send(c.helmRequest(webRelease)).want(t, http.StatusOK, "the release")
	wantNothingToReport(t, c)
}

func TestAReleaseInAClusterThatLooksEmptyIsNamedAndFailsNoRun(t *testing.T) {
	t.Parallel()
	named := make(chan string, 2)
	c := open(t, failingSource(errGone), Options{EmptyWhenAbsent: true, OnLostRelease: func(advice string) { named <- advice }})
	c.send(c.helmRequest("/version")).want(t, http.StatusOK)
	for range 2 {
		c.send(c.helmRequest(webRelease)).wantStatus(t, http.StatusNotFound)
	}
	if len(named) != 1 {
		t.Fatalf("the release was named %d times", len(named))
	}
	wantText(t, <-named, "when_absent", "import ADDRESS shop/web")
	if report := c.Close(); report.LostReads != 0 {
		t.Errorf("got %+v, want no lost read", report)
	}
}
