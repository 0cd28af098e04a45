package relay

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

func TestRequestsAreHeldThroughAnOutage(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	c := open(t, sourceOf(server), Options{})
	c.get("/api/before").want(t, http.StatusOK)

	server.setDown(true)
	read, write := c.start(c.request(http.MethodGet, "/api/read", "")), c.start(c.request(http.MethodPut, "/api/write", "data"))
	c.awaitProgress("holding requests")
	server.setDown(false)

	read().want(t, http.StatusOK, "GET /api/read")
	write().want(t, http.StatusOK, "PUT /api/write data")
	wantCount(t, server.requests("/api/write"), 1)
	wantText(t, c.progress(), "requests go through again")
	wantNothingToReport(t, c)
}

func TestHeldRequestsShareTheirLookups(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	source := sourceOf(server)
	c := open(t, source, Options{})

	began := time.Now()
	var replies []func() reply
	for range 30 {
		replies = append(replies, c.start(c.request(http.MethodPost, "/api/x", "")))
	}
	eventually(t, "a third lookup", func() bool { return source.count() >= 3 })
	server.setDown(false)
	for _, reply := range replies {
		reply().want(t, http.StatusOK)
	}
	if got, most := source.count(), 2+int(time.Since(began)/reconnectInterval); got > most {
		t.Errorf("30 held requests made %d lookups, want at most %d", got, most)
	}
}

func TestGivingUpOnAReadIsReported(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	const holdFor = 300 * time.Millisecond
	c := open(t, sourceOf(server), Options{HoldFor: holdFor})

	began := time.Now()
	c.get("/api/v1/secrets?labelSelector=x").wantStatus(t, http.StatusServiceUnavailable, clusterName, "hold_for (300ms) ran out", "raise hold_for")
	if held := time.Since(began); held < holdFor {
		t.Errorf("held for %s, want %s", held, holdFor)
	}
	report := c.Close()
	if report.LostReads != 1 || report.FirstLost != "GET /api/v1/secrets" || report.Cluster != clusterName {
		t.Errorf("got %+v, want the one read", report)
	}
	wantText(t, report.FirstVerdict.Reason, "hold_for")
}

func TestGivingUpOnAWriteIsTheClientsToReport(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	c := open(t, sourceOf(server), Options{HoldFor: 100 * time.Millisecond})
	c.post("/api/x", "").wantStatus(t, http.StatusServiceUnavailable, "hold_for")
	wantText(t, c.progress(), "gave up on a write: hold_for")
	wantNothingToReport(t, c)
}

func TestAccessThatNeverWorkedFailsBeforeTheHoldExpires(t *testing.T) {
	t.Parallel()
	untrusted := newAPIServer(t).config()
	untrusted.CAData = []byte(mustIdentity(t).pem)
	for reason, source := range map[string]*source{
		"permission is missing": failingSource(wait.Deniedf("permission is missing").Err(nil)),
		"untrusted certificate": fixedSource(untrusted),
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			c := open(t, source, Options{HoldFor: time.Hour, denialGrace: 100 * time.Millisecond})
			reply := c.get("/api/x")
			reply.wantStatus(t, http.StatusServiceUnavailable, reason, "depend on a gate")
			if strings.Contains(reply.body, "hold_for") {
				t.Errorf("%s blames hold_for", reply.body)
			}
			if report := c.Close(); report.LostReads != 1 {
				t.Errorf("got %+v, want a lost read", report)
			}
		})
	}
}

func TestAccessThatHasWorkedIsHeldThroughDenials(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	source := sourceOf(server)
	c := open(t, source, Options{readyzGrace: testTimeout, denialGrace: time.Nanosecond})
	c.post("/api/x", "").want(t, http.StatusOK)
	starting := answer(http.StatusForbidden, forbiddenBody)
	server.onReadyz(inTurn(starting, starting, answer(http.StatusOK, "ok")))
	c.post("/api/x", "").want(t, http.StatusOK)
}

func TestAnInterruptedRequestKeepsItsHint(t *testing.T) {
	t.Parallel()
	c := open(t, failingSource(wait.Pendingf("no such context").Hintf("Check config_context.").Err(nil)), Options{})
	held := c.start(c.request(http.MethodGet, "/api/x", ""))
	c.awaitProgress("holding requests")
	c.Interrupt()
	held().wantStatus(t, http.StatusServiceUnavailable, "interrupted", "no such context", "Check config_context.")
}

func TestHoldsAreShortOnceOneHasExpired(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	events := &eventRecorder{cluster: clusterName}
	h := &holdingTransport{upstream: newUpstream(sourceOf(server), Options{}, events), events: events, holds: t.Context(), holdFor: time.Millisecond}
	write := func() error {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "/api/x", nil)
		resp, err := h.RoundTrip(req)
		if err == nil {
			_ = resp.Body.Close()
		}
		return err
	}
	first := write()
	h.holdFor = time.Hour
	if second := write(); first == nil || second == nil {
		t.Fatalf("got %v and %v, want two refusals", first, second)
	}
	server.setDown(false)
	eventually(t, "an answer", func() bool { return write() == nil })
	if h.holdExpired.Load() {
		t.Error("holds are still short after the cluster answered")
	}
}

func TestHoldForDoesNotCutARequestThatWasSent(t *testing.T) {
	t.Parallel()
	const holdFor = 4 * time.Second
	server := newAPIServer(t)
	server.onRequest(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(holdFor + 100*time.Millisecond)
		w.WriteHeader(http.StatusCreated)
	})
	open(t, sourceOf(server), Options{HoldFor: holdFor}).post("/api/x", "").want(t, http.StatusCreated)
}

func TestAClientThatStopsWaitingIsAWarning(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	source := sourceOf(server)
	c := open(t, source, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	reply := c.start(c.request(http.MethodGet, "/api", "").WithContext(ctx))
	eventually(t, "a second of holding", func() bool { return source.count() > 4 })
	cancel()
	reply()
	eventually(t, "the warning", func() bool { return len(c.events.report().Warnings) > 0 })
	if report := c.Close(); report.LostReads != 0 || !strings.Contains(report.Warnings[0], "stopped waiting") {
		t.Errorf("got %+v, want only the warning", report)
	}
}

func TestInterruptEndsHoldsButNotService(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	c := open(t, sourceOf(server), Options{HoldFor: time.Hour})
	held := c.start(c.request(http.MethodGet, "/api/x", ""))
	c.awaitProgress("holding requests")

	c.Interrupt()
	held().wantStatus(t, http.StatusServiceUnavailable, "interrupted")
	c.post("/api/x", "").wantStatus(t, http.StatusServiceUnavailable, "interrupted")
	server.setDown(false)
	eventually(t, "an answer", func() bool { return c.post("/api/x", "").code == http.StatusOK })
	if report := c.Close(); report.LostReads != 1 {
		t.Errorf("got %+v, want the read that was held", report)
	}
}

func TestAPermanentErrorIsNotHeld(t *testing.T) {
	t.Parallel()
	c := open(t, failingSource(wait.Failedf("no such context").Hintf("Check config_context.").Err(nil)), Options{HoldFor: time.Hour})
	c.get("/api/x").wantStatus(t, http.StatusServiceUnavailable, "no such context", "Check config_context.")
	if report := c.Close(); report.LostReads != 1 {
		t.Errorf("got %+v, want a lost read", report)
	}
}

func TestClientGoShowsWhyARequestFailed(t *testing.T) {
	t.Parallel()
	c := open(t, failingSource(wait.Failedf("no such context").Err(nil)), Options{})
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	client, err := rest.UnversionedRESTClientForConfigAndClient(&rest.Config{
		Host: c.Host, ContentConfig: rest.ContentConfig{NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion()},
	}, &http.Client{Transport: transport.NewBearerAuthRoundTripper(c.Token, c.transport)})
	if err != nil {
		t.Fatal(err)
	}
	_, undecoded := client.Get().AbsPath("/version").Do(t.Context()).Raw()
	decoded := client.Get().AbsPath("/api/v1/secrets").Do(t.Context()).Error()
	for _, err := range []error{undecoded, decoded} {
		wantText(t, fmt.Sprint(err), "no such context")
	}
}

var errGone = wait.Pendingf("GKE does not know the cluster").Err(connection.ErrClusterGone)

func TestAnAbsentClusterFailsByDefault(t *testing.T) {
	t.Parallel()
	c := open(t, failingSource(errGone), Options{HoldFor: time.Hour})
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		c.send(c.request(method, "/api/v1/namespaces/a", "")).wantStatus(t, http.StatusServiceUnavailable, clusterName+" does not exist", "when_absent", "a new name or location")
	}
	if report := c.Close(); report.LostReads != 1 {
		t.Errorf("got %+v, want a lost read", report)
	}
}

func TestAnAbsentClusterCanLookEmpty(t *testing.T) {
	t.Parallel()
	source := failingSource(errGone)
	c := open(t, source, Options{HoldFor: time.Hour, EmptyWhenAbsent: true})
	c.get("/api?timeout=32s").want(t, http.StatusOK, `"kind":"APIVersions"`, `"versions":[]`)
	c.get("/apis").want(t, http.StatusOK, `"kind":"APIGroupList"`, `"groups":[]`)
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		reply := c.send(c.request(method, "/api/v1/namespaces/a", ""))
		reply.wantStatus(t, http.StatusNotFound, clusterName)
		wantText(t, reply.body, string(metav1.StatusReasonNotFound))
	}
	c.send(c.request(http.MethodDelete, "/api", "")).wantStatus(t, http.StatusNotFound)
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch} {
		c.send(c.request(method, "/api", "{}")).wantStatus(t, http.StatusServiceUnavailable, "nothing can be written")
	}

	source.pointAt(newAPIServer(t))
	c.get("/api/v1/namespaces/a").want(t, http.StatusOK)
	if report := c.Close(); report.LostReads != 0 || len(report.Warnings) != 1 {
		t.Errorf("got %+v, want one warning", report)
	}
}

func TestARefusalOrAnOutageIsNeverAbsence(t *testing.T) {
	t.Parallel()
	down := newAPIServer(t)
	down.setDown(true)
	for name, source := range map[string]*source{
		"GKE refuses":        failingSource(wait.Deniedf("permission denied").Err(nil)),
		"GKE is down":        failingSource(wait.Pendingf("GKE answered 503").Err(nil)),
		"the server is down": sourceOf(down),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := open(t, source, Options{HoldFor: 100 * time.Millisecond, EmptyWhenAbsent: true})
			c.get("/api").want(t, http.StatusBadGateway, "hold_for")
			c.send(c.request(http.MethodDelete, "/api/v1/namespaces/a", "")).wantStatus(t, http.StatusServiceUnavailable)
		})
	}
}
