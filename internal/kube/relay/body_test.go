package relay

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	source := sourceOf(newAPIServer(t))
	c := open(t, source, Options{})
	body := strings.Repeat("x", maxBody+1)
	c.post("/api/x", body).wantStatus(t, http.StatusRequestEntityTooLarge, "16 MiB")

	unannounced := c.request(http.MethodPost, "/api/x", body)
	unannounced.ContentLength = -1
	c.send(unannounced).wantStatus(t, http.StatusRequestEntityTooLarge, "16 MiB")
	if got := source.count(); got != 0 {
		t.Errorf("refused requests made %d lookups", got)
	}
}

func TestHeldBodiesAreBounded(t *testing.T) {
	t.Parallel()
	var store bodyStore
	store.used.Store(maxBodies - 10)
	keep := func(body io.Reader, length int64) ([]byte, error) {
		return store.keep(&http.Request{Body: io.NopCloser(body), ContentLength: length})
	}
	first, err := keep(strings.NewReader("123456"), 6)
	if err != nil {
		t.Fatal(err)
	}
	for _, length := range []int64{6, -1} {
		_, err := keep(strings.NewReader("123456"), length)
		if refused, ok := errors.AsType[*refusal](err); !ok || refused.code != http.StatusTooManyRequests || !strings.Contains(refused.message, "128 MiB") {
			t.Errorf("a body of length %d past the limit got %v", length, err)
		}
	}
	store.drop(first)
	if _, err := keep(iotest.ErrReader(io.ErrUnexpectedEOF), 10); err == nil {
		t.Error("a body that broke off was kept")
	}
	if _, err := keep(strings.NewReader("1234567890"), 10); err != nil {
		t.Errorf("room was not given back: %v", err)
	}
}

func TestAHeldBodyCountsUntilItsRequestEnds(t *testing.T) {
	t.Parallel()
	server := newAPIServer(t)
	server.setDown(true)
	events := &eventRecorder{cluster: clusterName}
	h := &holdingTransport{upstream: newUpstream(sourceOf(server), Options{}, events), events: events, holds: t.Context(), holdFor: testTimeout}
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "/api/x", strings.NewReader("123456"))
	done := make(chan error)
	go func() {
		resp, err := h.RoundTrip(req)
		if err == nil {
			err = resp.Body.Close()
		}
		done <- err
	}()
	eventually(t, "the body to be counted", func() bool { return h.bodies.used.Load() == 6 })
	server.setDown(false)
	if err := <-done; err != nil || h.bodies.used.Load() != 0 {
		t.Errorf("got %v with %d bytes still counted", err, h.bodies.used.Load())
	}
}
