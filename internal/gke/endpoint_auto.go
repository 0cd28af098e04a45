package gke

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/transport"
)

const (
	// nextEndpointDelay is how long an endpoint is tried alone, before the next is tried too.
	// Authorized networks drop packets, so a closed endpoint never refuses.
	nextEndpointDelay = time.Second
	// firstSearchWait is how long requests wait for the first search. Later ones do not delay requests.
	firstSearchWait = 3 * time.Second
)

// endpointChooser implements endpoint = "auto": it chooses the first endpoint that can be reached.
type endpointChooser struct {
	mu     sync.Mutex
	chosen Endpoint
	// skipped is the preferred address, and used is the one that choose last returned. They are equal unless
	// choose fell back.
	skipped, used address

	firstSearch context.Context // It ends when requests should no longer wait for that search.
	searching   bool
	searchedAt  time.Time
}

// choose returns the candidate that the last search reached, or the first candidate if none was reached. It starts
// a new search in the background after a failure, and also while a fallback is in use, since the preferred
// endpoint may only have been restarting.
func (c *endpointChooser) choose(ctx context.Context, candidates []address, failedAt time.Time) address {
	if len(candidates) > 1 {
		select {
		case <-c.searchIfDue(candidates, failedAt):
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped, c.used = candidates[0], candidates[c.indexIn(candidates)]
	return c.used
}

// indexIn returns the position of the chosen endpoint among candidates, or 0. The caller holds mu.
func (c *endpointChooser) indexIn(candidates []address) int {
	return max(0, slices.IndexFunc(candidates, func(a address) bool { return a.endpoint == c.chosen }))
}

// searchIfDue starts a search for a reachable endpoint if one is needed. The channel that it returns is closed
// once the first search has ended, or has taken firstSearchWait.
func (c *endpointChooser) searchIfDue(candidates []address, failedAt time.Time) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	stopWaiting := func() {}
	switch {
	case c.firstSearch == nil:
		c.firstSearch, stopWaiting = context.WithTimeout(context.Background(), firstSearchWait)
	case c.searching || time.Since(c.searchedAt) < lookupInterval:
		return c.firstSearch.Done()
	case failedAt.Before(c.searchedAt):
		// The chosen endpoint works, so only those that are preferred to it are of interest.
		if candidates = candidates[:c.indexIn(candidates)]; len(candidates) == 0 {
			return c.firstSearch.Done()
		}
	}
	c.searching = true
	go func() {
		defer stopWaiting()
		c.search(candidates)
	}()
	return c.firstSearch.Done()
}

func (c *endpointChooser) search(candidates []address) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	reached, err := transport.FirstSuccess(ctx, candidates, nextEndpointDelay, reach, func(Endpoint) {})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.searching, c.searchedAt = false, time.Now()
	if err == nil {
		c.chosen = reached
	}
}

// reach sends a request without credentials, and succeeds on any response. A certificate that is
// not trusted also counts, so that the gate reports it and does not hide it by falling back.
func reach(ctx context.Context, candidate address) (Endpoint, error) {
	conn, err := apiserver.NewConn(candidate.config())
	if err != nil {
		return "", err
	}
	defer conn.Close()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, candidate.url+"/version", nil)
	if err != nil {
		return "", err
	}
	response, err := conn.RoundTrip(request)
	if err != nil {
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return candidate.endpoint, nil
		}
		return "", err
	}
	return candidate.endpoint, response.Body.Close()
}

// warning names both endpoints if the last choice was a fallback, and is otherwise empty.
func (c *endpointChooser) warning() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used.endpoint == c.skipped.endpoint {
		return ""
	}
	return fmt.Sprintf("The cluster's %s endpoint (%s) could not be reached, so its %s endpoint (%s) was used. "+
		"Other providers may still use the one that is closed. Point them at the open one, and set endpoint = %[3]q to remove this warning.",
		c.skipped.endpoint, c.skipped.url, c.used.endpoint, c.used.url)
}
