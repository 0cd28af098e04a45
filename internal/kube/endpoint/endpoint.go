package endpoint

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/wait"
)

// Endpoint is what an API server must offer, beyond being ready and accepting the credentials.
type Endpoint struct {
	APIResources  []schema.GroupVersionKind
	Permissions   []Permission
	MinReadyNodes int
	// NodePools, if there are any, must each have MinReadyNodes. Other nodes then do not count.
	NodePools []string
	// NodePoolLabel is the label that names a node's pool.
	NodePoolLabel string
}

// Permission is something that the connection's identity may do.
type Permission struct {
	Verb  string
	Group string
	// Resource is a plural, with a subresource if needed: "pods/log".
	Resource string
	// Namespace is empty for all of them.
	Namespace string
}

func (p Permission) String() string {
	text := p.Verb + " " + p.Resource
	if p.Group != "" {
		text += " of " + p.Group
	}
	if p.Namespace != "" {
		text += " in namespace " + p.Namespace
	}
	return text
}

// Probe checks an API server. It makes a new connection for each check, as the next client will have to.
type Probe struct {
	wanted Endpoint
	client *kube.Client
}

// Probe returns the probe for one wait. It remembers whether the credentials have worked.
func (e Endpoint) Probe(source connection.Source) *Probe {
	return &Probe{wanted: e, client: kube.NewClient(source)}
}

// Check reports whether the server is ready, accepts the credentials and offers what is wanted.
func (p *Probe) Check(ctx context.Context) (struct{}, wait.Verdict) {
	defer p.client.Disconnect()
	return struct{}{}, p.wanted.check(ctx, p.client)
}

func (e Endpoint) check(ctx context.Context, client *kube.Client) wait.Verdict {
	cluster, err := client.CheckAccess(ctx)
	if err != nil {
		return wait.VerdictOf(err)
	}
	server := wait.Readyf("the API server is ready and accepts the credentials")
	server.Identity = cluster
	checks := []wait.Verdict{server}
	for _, kind := range e.APIResources {
		checks = append(checks, kube.CheckServed(ctx, client, kind))
	}
	for _, permission := range e.Permissions {
		checks = append(checks, checkPermission(ctx, client, permission))
	}
	if e.MinReadyNodes > 0 {
		checks = append(checks, e.checkNodePools(ctx, client))
	}
	return wait.All(checks...)
}

func checkPermission(ctx context.Context, client *kube.Client, permission Permission) wait.Verdict {
	resource, subresource, _ := strings.Cut(permission.Resource, "/")
	body, err := json.Marshal(map[string]any{
		"apiVersion": "authorization.k8s.io/v1",
		"kind":       "SelfSubjectAccessReview",
		"spec": map[string]map[string]string{"resourceAttributes": {
			"verb": permission.Verb, "group": permission.Group, "namespace": permission.Namespace,
			"resource": resource, "subresource": subresource,
		}},
	})
	if err != nil {
		return wait.VerdictOf(err)
	}
	answer, err := client.Open(ctx, kube.Request{Method: http.MethodPost, Path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", Body: body})
	if err != nil {
		return wait.VerdictOf(err)
	}
	var review struct {
		Status struct {
			Allowed bool   `json:"allowed"`
			Reason  string `json:"reason"`
		} `json:"status"`
	}
	if err := answer.Decode(ctx, &review); err != nil {
		return wait.VerdictOf(err)
	}
	if !review.Status.Allowed {
		return wait.Pendingf("not allowed to %s", permission).Detailf("%s", wait.OneLine(review.Status.Reason)).
			Hintf("Check the role and its binding, and that resource is a lower-case plural and group its API group.")
	}
	return wait.Readyf("allowed to %s", permission)
}
