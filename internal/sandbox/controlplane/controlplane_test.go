//go:build acceptance

package controlplane

import (
	"errors"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-readiness/internal/sandbox/pki"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}, status: {phase: New}}
`

func listSecrets(t *testing.T, config *rest.Config) (int, error) {
	t.Helper()
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host+"/api/v1/secrets", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func wantCode(t *testing.T, config *rest.Config, want int) {
	t.Helper()
	if got, err := listSecrets(t, config); got != want {
		t.Errorf("got %d (%v), want %d", got, err, want)
	}
}

func wantRefused(t *testing.T, config *rest.Config) {
	t.Helper()
	if _, err := listSecrets(t, config); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("got %v, want a refused connection", err)
	}
}

func TestObjectsAreWrittenWithTheirStatus(t *testing.T) {
	c := Shared(t)
	widget := c.Apply(widgets)[1]
	phase := func() string {
		phase, _, _ := unstructured.NestedString(c.Get(widget).Object, "status", "phase")
		return phase
	}
	if got := phase(); got != "New" {
		t.Errorf("the phase is %q after Apply", got)
	}
	c.PatchStatus(widget, "{phase: Done}")
	if got := phase(); got != "Done" {
		t.Errorf("the phase is %q after PatchStatus", got)
	}
	c.Patch(widget, "spec:\n  size: 2")
	if got := c.Get(widget).GetGeneration(); got != 2 {
		t.Errorf("the generation is %d after Patch", got)
	}
	c.Delete(widget)
	if c.Exists(widget) {
		t.Error("the object outlived Delete")
	}
}

func TestCredentials(t *testing.T) {
	c := Shared(t)
	fromKubeconfig, err := clientcmd.RESTConfigFromKubeConfig(c.Kubeconfig())
	if err != nil {
		t.Fatal(err)
	}
	wantCode(t, fromKubeconfig, http.StatusOK)

	config := c.Config()
	config.BearerToken = UniqueName()
	wantCode(t, config, http.StatusUnauthorized)
	c.AddToken(config.BearerToken, "late", AdminGroup)
	wantCode(t, config, http.StatusOK)

	config.BearerToken = ""
	config.CertData, config.KeyData = []byte(c.AdminCertificate.CertPEM), []byte(c.AdminCertificate.KeyPEM)
	wantCode(t, config, http.StatusOK)

	wantCode(t, c.User(c.Namespace).Config(), http.StatusForbidden)
	if got := c.Requests(c.Namespace); len(got) != 1 || got[0].Verb != "list" {
		t.Errorf("the audit log has %v, want one list", got)
	}
}

func TestFrontFakesFaults(t *testing.T) {
	front := Shared(t).Front()
	wantCode(t, front.Config(), http.StatusOK)
	front.Handle(Refuse(http.StatusUnauthorized))
	wantCode(t, front.Config(), http.StatusUnauthorized)
	front.Handle(nil)
	front.Down()
	wantRefused(t, front.Config())
	if err := front.Up(); err != nil {
		t.Fatal(err)
	}
	wantCode(t, front.Config(), http.StatusOK)
	front.Present(pki.NewCA("other").Server())
	if _, err := listSecrets(t, front.Config()); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v, want an untrusted certificate", err)
	}
	if connections, requests := front.Connections(), front.Requests(); connections != 4 || len(requests) != 3 {
		t.Errorf("counted %d connections and %v, want 4 and 3 requests", connections, requests)
	}
}

func TestObjectsOutlastARestart(t *testing.T) {
	c := Stopped(t, Options{})
	wantRefused(t, c.Config())
	c.Start()
	kept := c.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}")[0]
	c.Kill()
	wantRefused(t, c.Config())
	c.Start()
	if !c.Exists(kept) {
		t.Error("the object was lost")
	}
}
