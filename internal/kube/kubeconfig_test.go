package kube

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/wait"
)

// kubeconfigOf has one context, cluster and user with the same name, and the token "token-<name>".
func kubeconfigOf(name, server string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: %[1]s
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]
clusters: [{name: %[1]s, cluster: {server: %[2]q}}]
users: [{name: %[1]s, user: {token: token-%[1]s}}]
`, name, server)
}

func configOf(t *testing.T, settings Settings) *rest.Config {
	t.Helper()
	config, err := mustSource(t, settings).Config(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestSettingsPickFromKubeconfigs(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	a, b := writeFile(t, home, "a", kubeconfigOf("a", "https://a")), writeFile(t, home, "b", kubeconfigOf("b", "b:6443"))
	shadow := writeFile(t, home, "shadow", kubeconfigOf("a", "https://shadow"))
	oidc := strings.Replace(kubeconfigOf("a", "https://a"), "token: token-a", "auth-provider: {name: oidc, config: {id-token: jwt}}", 1)
	both, absent := []string{a, b}, filepath.Join(home, "absent")
	for name, tc := range map[string]struct {
		settings Settings
		want     string
	}{
		"path":                {Settings{ConfigPath: &a}, "https://a token-a"},
		"home":                {Settings{ConfigPath: new("~/b")}, "https://b:6443 token-b"},
		"raw":                 {Settings{ConfigRaw: new(kubeconfigOf("c", "https://c"))}, "https://c token-c"},
		"raw from Windows":    {Settings{ConfigRaw: new("\ufeff" + strings.ReplaceAll(kubeconfigOf("c", "https://c"), "\n", "\r\n"))}, "https://c token-c"},
		"the first file wins": {Settings{ConfigPaths: []string{a, shadow, b}}, "https://a token-a"},
		"a later one missing": {Settings{ConfigPaths: []string{a, absent}}, "https://a token-a"},
		"context":             {Settings{ConfigPaths: []string{absent, a, b}, ConfigContext: "b"}, "https://b:6443 token-b"},
		"user":                {Settings{ConfigPaths: both, ConfigContextAuthInfo: "b"}, "https://a token-b"},
		"cluster":             {Settings{ConfigPaths: both, ConfigContextCluster: "b"}, "https://b:6443 token-a"},
		"host on top":         {Settings{ConfigPath: &a, Host: new("tunnel:1")}, "https://tunnel:1 token-a"},
		"token on top":        {Settings{ConfigPath: &a, Token: "mine"}, "https://a mine"},
		"empty path and host": {Settings{ConfigPath: new(""), Host: new("h")}, "https://h "},
		"OIDC":                {Settings{ConfigRaw: &oidc}, "https://a jwt"},
		"no token in clear":   {Settings{Host: new("http://h"), Token: "mine"}, "http://h "},
	} {
		if config := configOf(t, tc.settings); config.Host+" "+config.BearerToken != tc.want {
			t.Errorf("%s: got %s %s, want %s", name, config.Host, config.BearerToken, tc.want)
		}
	}
}

func TestFilesBesideAKubeconfig(t *testing.T) {
	direct, ca := certificateServer(t)
	dir, alice := t.TempDir(), ca.Client("alice")
	path := writeFile(t, dir, "config", strings.NewReplacer(
		"cluster: {server", "cluster: {certificate-authority: ca.pem, server",
		"token: token-a", "client-certificate: alice.pem, client-key: alice.key, tokenFile: token",
	).Replace(kubeconfigOf("a", *direct.Host)))
	settings := Settings{ConfigPath: &path}
	probe := Endpoint{}.Probe(mustSource(t, settings))
	for _, file := range []struct{ name, content, called string }{
		{"ca.pem", ca.PEM, filepath.Join(dir, "ca.pem")},
		{"alice.pem", alice.CertPEM, filepath.Join(dir, "alice.pem")},
		{"alice.key", alice.KeyPEM, "client-key file"},
		{"token", "abc\n", "tokenFile"},
	} {
		wantVerdict(t, lookWith(t, probe), wait.Pending, file.called+" does not exist")
		writeFile(t, dir, file.name, file.content)
	}
	wantVerdict(t, lookWith(t, probe), wait.Ready)
	if token := configOf(t, settings).BearerToken; token != "abc" {
		t.Errorf("got the token %q", token)
	}

	t.Run("another credential replaces the certificate", func(t *testing.T) {
		wantVerdict(t, lookAtEndpoint(t, Settings{ConfigPath: &path, Token: "mine"}), wait.Denied, "401")
	})
	t.Run("trust on top", func(t *testing.T) {
		wantVerdict(t, lookAtEndpoint(t, Settings{ConfigPath: &path, ClusterCACertificate: pki.NewCA("other").PEM}), wait.Denied, "x509")
		writeFile(t, dir, "ca.pem", pki.NewCA("other").PEM)
		wantVerdict(t, lookAtEndpoint(t, Settings{ConfigPath: &path, Insecure: new(true)}), wait.Ready)
	})
}

func TestKubeconfigsThatCannotBeUsed(t *testing.T) {
	dir, good := t.TempDir(), kubeconfigOf("a", "https://a")
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for name, tc := range map[string]struct {
		content, context string
		state            wait.State
		want             string
	}{
		"empty":            {"\n", "", wait.Pending, "is empty"},
		"context":          {good, "b", wait.Pending, `has no context "b" (its contexts: "a")`},
		"odd name":         {with("{name: a, cluster", `{name: "a\n", cluster`), "", wait.Pending, `(its clusters: "a\n")`},
		"another kind":     {with("kind: Config", "kind: config"), "", wait.Failed, `must be "v1" and "Config"`},
		"none current":     {with("current-context: a", ""), "", wait.Pending, "has no current context"},
		"cluster":          {with("{cluster: a", "{cluster: x"), "", wait.Pending, `has no cluster "x"`},
		"user":             {with("user: a}", "user: x}"), "", wait.Pending, `has no user "x"`},
		"no server":        {kubeconfigOf("a", ""), "", wait.Failed, "its server has no host name"},
		"syntax":           {good + "\ttoken-a: [", "", wait.Failed, "line 7"},
		"a token":          {"token-a", "", wait.Failed, "is not a kubeconfig"},
		"proxy":            {with("{server", "{proxy-url: 'ftp://me:token-a@p', server"), "", wait.Failed, "proxy-url"},
		"token for a path": {with("token: token-a", "tokenFile: token-a"), "", wait.Pending, "tokenFile does not exist"},
		"key for a path":   {with("token: token-a", "client-key: "+strings.Repeat("token-a", 50)), "", wait.Failed, "goes in client-key-data"},
		"old plugin":       {with("token: token-a", "auth-provider: {name: gcp}"), "", wait.Failed, "use an exec plugin"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := lookAtEndpoint(t, Settings{ConfigPath: new(writeFile(t, dir, name, tc.content)), ConfigContext: tc.context})
			wantVerdict(t, verdict, tc.state, tc.want)
			wantNoText(t, wording(verdict), "token-a")
		})
	}
	t.Run("a later file does not stand in for a missing one", func(t *testing.T) {
		paths := []string{filepath.Join(dir, "absent"), writeFile(t, dir, "good", good)}
		wantVerdict(t, lookAtEndpoint(t, Settings{ConfigPaths: paths}), wait.Pending, "absent does not exist")
	})
}

func TestAKubeconfigWrittenAndRewrittenDuringTheApply(t *testing.T) {
	old, replacement := fakeServer(t, healthy()), fakeServer(t, answers{})
	dir := t.TempDir()
	client := NewClient(mustSource(t, Settings{ConfigPath: new(filepath.Join(dir, "config"))}))
	defer client.Disconnect()
	wantVerdict(t, wait.VerdictOf(client.Readyz(t.Context())), wait.Pending, "does not exist")

	writeFile(t, dir, "config", string(old.Kubeconfig()))
	if err := client.Readyz(t.Context()); err != nil {
		t.Fatal(err)
	}
	writeFile(t, dir, "config", string(replacement.Kubeconfig()))
	if client.Readyz(t.Context()) == nil {
		t.Error("the old cluster answered for the new one")
	}
}
