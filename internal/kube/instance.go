package kube

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

// Instance tells this cluster from another: by the UID of the namespace kube-system where that may be read,
// and by its address and CA.
func (c *Client) Instance(ctx context.Context) wait.Instance {
	session, err := c.connect(ctx)
	if err != nil {
		return wait.Instance{Gone: errors.Is(err, connection.ErrClusterGone)}
	}
	instance := wait.Instance{Address: session.cluster}
	var namespace metav1.PartialObjectMetadata
	if answer, err := c.Open(ctx, Request{Path: "/api/v1/namespaces/kube-system"}); err == nil && answer.Decode(ctx, &namespace) == nil {
		instance.ID = string(namespace.UID)
	}
	return instance
}
