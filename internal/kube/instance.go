package kube

import (
	"context"
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

// Instance returns the cluster's address and CA. It sends the cluster no request.
func (c *Client) Instance(ctx context.Context) wait.Instance {
	session, err := c.connect(ctx)
	if err != nil {
		return wait.Instance{Gone: errors.Is(err, connection.ErrClusterGone)}
	}
	return wait.Instance{Address: session.cluster}
}

// UID returns the UID of the namespace kube-system, which lasts as long as the cluster, or "" if it cannot be read.
// Gates that share a connection share one read, until that connection fails.
func (c *Client) UID(ctx context.Context) string {
	session, err := c.connect(ctx)
	if err != nil {
		return ""
	}
	if known := session.uid.Load(); known != nil {
		return *known
	}
	var namespace metav1.PartialObjectMetadata
	answer, err := c.Open(ctx, Request{Path: "/api/v1/namespaces/kube-system"})
	if err == nil {
		err = answer.Decode(ctx, &namespace)
	}
	uid := string(namespace.UID)
	if err == nil || StatusOf(err).Code == http.StatusForbidden {
		session.uid.Store(&uid)
	}
	return uid
}
