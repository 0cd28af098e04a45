package kube

import (
	"context"
	"errors"
	"net/http"

	"terraform-provider-readiness/internal/kube/apiserver"
)

// Readyz returns nil if the host is a ready API server, as apiserver.ReadyCheck decides it.
func (c *Client) Readyz(ctx context.Context) error {
	_, err := c.checkReady(ctx)
	return err
}

// CheckAccess is Readyz, and also requires that the credentials may read /api, which anonymous
// users may not. It returns a text that tells this cluster from any other.
func (c *Client) CheckAccess(ctx context.Context) (cluster string, err error) {
	last, err := c.checkReady(ctx)
	if err != nil {
		return "", err
	}
	return last.session.cluster, last.err
}

// lastRequest is the connection and the error of the last request of a ready check.
type lastRequest struct {
	session *session
	err     error
}

func (c *Client) checkReady(ctx context.Context) (last lastRequest, err error) {
	if last.session, err = c.connect(ctx); err != nil {
		return last, err
	}
	err = c.readyCheck.Check(ctx, last.session.URL.Host, func(ctx context.Context, path string) (int, []byte, error) {
		var answer *Answer
		if answer, last.err = c.Open(ctx, Request{Path: path, Header: http.Header{"Accept": {"application/json, */*"}}}); last.err != nil {
			return 0, nil, last.err
		}
		last.session = answer.session
		body, err := answer.read(ctx)
		return answer.StatusCode, body, err
	})
	switch {
	case err == nil:
		last.session.readyAt.Store(last.session.Dials())
	case errors.Is(err, apiserver.ErrNotAPIServer), StatusOf(err).Code >= http.StatusBadGateway:
		// A gateway can outlive the cluster behind it, and the next cluster may have another address.
		c.retire(last.session)
	}
	return last, err
}

// SeenReady reports whether Readyz has passed on the socket in use, and so for the same server process.
func (c *Client) SeenReady() bool {
	session := c.currentSession()
	return session != nil && session.readyAt.Load() > 0 && session.readyAt.Load() == session.Dials()
}
