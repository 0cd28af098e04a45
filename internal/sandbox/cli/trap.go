package cli

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// trap stands in for Google's metadata server and for an HTTPS proxy, and refuses everything.
type trap struct {
	server   *httptest.Server
	mu       sync.Mutex
	requests []string
}

func newTrap() *trap {
	t := &trap{}
	t.server = httptest.NewServer(t)
	return t
}

func (t *trap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t.mu.Lock()
	t.requests = append(t.requests, r.Method+" "+r.RequestURI)
	t.mu.Unlock()
	http.Error(w, "the sandbox reaches loopback only", http.StatusForbidden)
}

func (t *trap) caught() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Compact(slices.Clone(t.requests))
}
