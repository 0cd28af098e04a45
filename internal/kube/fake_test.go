package kube

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
)

// answers is a made-up API server: a body for each path, and a plain 404 for any other.
type answers map[string]string

func (a answers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := a[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	fmt.Fprint(w, body)
}

func healthy() answers {
	return answers{
		"/readyz": "ok",
		"/api":    `{"kind": "APIVersions", "versions": ["v1"]}`,
		"/apis":   `{"kind": "APIGroupList", "groups": []}`,
		"/api/v1": `{"groupVersion": "v1", "resources": [
			{"name": "namespaces", "kind": "Namespace", "verbs": ["get", "list"]},
			{"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": ["get", "list"]}]}`,
	}
}

// onlyFor refuses every bearer token but the one that accepted returns.
func onlyFor(accepted func() string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+accepted() {
			controlplane.Refuse(http.StatusUnauthorized).ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func fakeServer(t *testing.T, handler http.Handler) *controlplane.Front {
	t.Helper()
	front, err := controlplane.NewFront(controlplane.Connection{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(front.Close)
	front.Handle(handler)
	return front
}

func settingsFor(connection controlplane.Connection) Settings {
	return Settings{Host: &connection.Host, ClusterCACertificate: connection.CAPEM, Token: connection.Token}
}

func mustSource(t *testing.T, settings Settings) Source {
	t.Helper()
	source, err := NewSource(settings)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func clientFor(t *testing.T, connection controlplane.Connection) *Client {
	t.Helper()
	client := NewClient(mustSource(t, settingsFor(connection)))
	t.Cleanup(client.Disconnect)
	return client
}

func lookWith[T any](t *testing.T, probe wait.Probe[T]) wait.Verdict {
	_, verdict := probe(t.Context())
	return verdict
}

func lookAtEndpoint(t *testing.T, settings Settings) wait.Verdict {
	t.Helper()
	return lookWith(t, Endpoint{}.Probe(mustSource(t, settings)))
}

func wording(verdict wait.Verdict) string {
	return strings.Join(append([]string{verdict.Reason, verdict.Detail, verdict.Hint}, verdict.Warnings...), "\n")
}

func wantVerdict(t *testing.T, verdict wait.Verdict, state wait.State, parts ...string) {
	t.Helper()
	if verdict.State != state {
		t.Fatalf("got %s, want %s:\n%s", verdict.State, state, wording(verdict))
	}
	wantText(t, wording(verdict), parts...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
