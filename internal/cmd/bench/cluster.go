package main

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-readiness/internal/sandbox/controlplane"
)

// kind is a kind of object that can be waited for, and what a controller would write into one.
type kind struct {
	apiVersion, name string
	// resource is the name that kubectl takes.
	resource string
	// condition is True once it is ready.
	condition string
	spec      string
	// ready is a status, with a format verb for the observed generation.
	ready string
}

var (
	widgets = customKind("example.com")

	deployments = kind{
		apiVersion: "apps/v1", name: "Deployment", resource: "deployments.apps", condition: "Available",
		spec: `{replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}`,
		ready: `{observedGeneration: %d, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [
			{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}`,
	}
)

func customKind(group string) kind {
	return kind{
		apiVersion: group + "/v1", name: "Widget", resource: "widgets." + group, condition: "Ready",
		spec:  `{size: 1}`,
		ready: `{observedGeneration: %[1]d, conditions: [{type: Ready, status: "True", observedGeneration: %[1]d}]}`,
	}
}

// definition is the CRD of a customKind.
func (k kind) definition() string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}, minReadySeconds: {type: integer}}}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, k.resource, strings.TrimSuffix(k.apiVersion, "/v1"))
}

// objects are those of one kind in one namespace. They are called object-0, object-1 and so on.
type objects struct {
	kind
	namespace string
	count     int
}

func (o objects) ref(index int) controlplane.Ref {
	return controlplane.Ref{APIVersion: o.apiVersion, Kind: o.name, Namespace: o.namespace, Name: fmt.Sprint("object-", index)}
}

// yaml returns one object, with no status. In a configuration, index may be an interpolation.
func (o objects) yaml(index string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: object-%s, namespace: %s, labels: {app: web}}\nspec: %s\n",
		o.apiVersion, o.name, index, o.namespace, o.spec)
}

// cluster is a running control plane that serves widgets and keeps an audit log.
type cluster struct {
	*controlplane.ControlPlane
	lab *lab
}

func (l *lab) cluster() (*cluster, error) {
	return l.clusterWith(controlplane.Options{Audit: true})
}

func (l *lab) clusterWith(options controlplane.Options) (*cluster, error) {
	cp, err := controlplane.New(options)
	if err != nil {
		return nil, err
	}
	l.atClose(cp.Close)
	if err := cp.Start(l.ctx); err != nil {
		return nil, err
	}
	c := &cluster{ControlPlane: cp, lab: l}
	if err := c.put("default", widgets.definition()); err != nil {
		return nil, err
	}
	// Once an object has been stored, the kind is served.
	return c, c.create(objects{kind: widgets, namespace: "default", count: 1})
}

func (c *cluster) put(namespace, yaml string) error {
	_, err := c.Client.Apply(c.lab.ctx, namespace, yaml)
	return err
}

// place creates a namespace for objects, but not the objects.
func (c *cluster) place(k kind, count int) (objects, error) {
	namespace, err := c.namespace()
	return objects{kind: k, namespace: namespace, count: count}, err
}

func (c *cluster) namespace() (string, error) {
	name := controlplane.UniqueName()
	return name, c.put("", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
}

func (c *cluster) create(o objects) error {
	return c.putEach(o.namespace, o.count, func(index int) string { return o.yaml(fmt.Sprint(index)) })
}

func (c *cluster) putEach(namespace string, count int, yaml func(index int) string) error {
	var group errgroup.Group
	group.SetLimit(4)
	for index := range count {
		group.Go(func() error { return c.put(namespace, yaml(index)) })
	}
	return group.Wait()
}

// markReady writes the status of an object that is ready at a generation.
func (c *cluster) markReady(o objects, index, generation int) error {
	return c.Client.PatchStatus(c.lab.ctx, o.ref(index), fmt.Sprintf(o.ready, generation))
}

// markStale moves a new object on to generation 2, and only then says that generation 1 is ready.
func (c *cluster) markStale(o objects, index int) error {
	if err := c.Client.Patch(c.lab.ctx, o.ref(index), `{spec: {minReadySeconds: 1}}`); err != nil {
		return err
	}
	return c.markReady(o, index, 1)
}

// user returns the connection of an administrator with a user name of their own, to find their requests in the audit log.
func (c *cluster) user(name string) controlplane.Connection {
	return c.User(name, controlplane.AdminGroup)
}

// requests returns the requests that a user has made since a time.
func (c *cluster) requests(user string, since time.Time) ([]controlplane.AuditEvent, error) {
	events, err := c.AuditEvents()
	var requests []controlplane.AuditEvent
	for _, event := range events {
		if event.User.Username == user && !event.Received.Before(since) {
			requests = append(requests, event)
		}
	}
	return requests, err
}
