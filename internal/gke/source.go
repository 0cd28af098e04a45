package gke

import (
	"context"
	"net/url"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

const (
	// lookupInterval is the least time between two lookups of one cluster, however many gates and
	// held requests find it down. throttledInterval replaces it after a rate limit.
	lookupInterval    = 2 * time.Second
	throttledInterval = 20 * time.Second
	lookupTimeout     = 10 * time.Second
)

// Source is a GKE cluster as a connection.Source.
type Source struct {
	// Proxy, if set before the first use, is the proxy for the API server.
	Proxy *url.URL

	api      *API
	name     resourcename.Name
	endpoint Endpoint
	chooser  endpointChooser
	// projectNumbers maps the id of a fleet's project to its number.
	projectNumbers sync.Map

	mu sync.Mutex
	// failedAt is when Forget was last called. A cluster lookup from before then may be out of date.
	failedAt time.Time
}

// Source returns a way to connect to the named cluster. It does no I/O.
func (a *API) Source(name resourcename.Name, endpoint Endpoint) *Source {
	return &Source{api: a, name: name, endpoint: endpoint}
}

// String implements connection.Source.
func (s *Source) String() string { return s.name.String() }

// Warning says that endpoint = "auto" has fallen back to another endpoint, or is empty.
func (s *Source) Warning() string { return s.chooser.warning() }

// Forget implements connection.Source. It keeps the token, which is renewed when it gets a 401.
func (s *Source) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failedAt = time.Now()
}

func (s *Source) lastFailure() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failedAt
}

// Config implements connection.Source. While the GKE API cannot be read, it uses the last known address.
func (s *Source) Config(ctx context.Context) (*rest.Config, error) {
	entry, failedAt := s.api.cached(s.name), s.lastFailure()
	candidates, err := s.candidates(ctx, entry)
	if (err != nil || !entry.began.After(failedAt)) && entry.mayRefresh() {
		if err := s.lookUp(ctx); err != nil {
			return nil, err
		}
		candidates, err = s.candidates(ctx, s.api.cached(s.name))
	}
	if err != nil {
		return nil, err
	}
	if _, err := s.api.google.Token(ctx); err != nil {
		return nil, err
	}
	for i := range candidates {
		candidates[i].proxy = s.Proxy
	}
	config := s.chooser.choose(ctx, candidates, failedAt).config()
	config.Wrap(connection.Bearer(s.token))
	config.Wrap(explainIAMDenials(s.api.google))
	return config, nil
}

func (s *Source) token(ctx context.Context) (string, func(int), error) {
	token, err := s.api.google.Token(ctx)
	return token, func(code int) { s.api.google.RecordTokenStatus(token, code) }, err
}

func (e cacheEntry) mayRefresh() bool {
	if e.err != nil && wait.VerdictOf(e.err).Pacing.Throttled {
		return time.Since(e.ended) >= throttledInterval
	}
	return time.Since(e.ended) >= lookupInterval
}

// lookUp reads the cluster, once for all who ask at the same time. It fails only if ctx ends.
func (s *Source) lookUp(ctx context.Context) error {
	done := s.api.lookups.DoChan(s.name.String(), func() (any, error) {
		if !s.api.cached(s.name).mayRefresh() {
			return s.name, nil
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
		defer cancel()
		return s.api.cluster(ctx, s.name)
	})
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return wait.Pendingf("no answer from GKE about %s", s.name.What()).Err(ctx.Err())
	}
}

// candidates returns the addresses that may be used, the preferred one first.
func (s *Source) candidates(ctx context.Context, entry cacheEntry) ([]address, error) {
	switch {
	case entry.cluster != nil && s.endpoint == ConnectGateway:
		gateway, err := s.gatewayAddress(ctx, entry.cluster)
		return []address{gateway}, err
	case entry.cluster != nil:
		return addresses(entry.cluster, s.endpoint)
	case gcp.IsNotFound(entry.err):
		return nil, wait.Pendingf("GKE says that cluster %s does not exist", s.name).
			Hintf("Check the cluster's name, project and location.").Err(connection.ErrClusterGone)
	case entry.err != nil:
		// The lookups back off by themselves. The cause is left out so that no caller takes
		// Google's status for the API server's.
		verdict := wait.VerdictOf(entry.err)
		verdict.Pacing = wait.Pacing{}
		return nil, verdict.Err(nil)
	default:
		return nil, wait.Pendingf("%s has not been looked up", s.name.What()).Err(nil)
	}
}
