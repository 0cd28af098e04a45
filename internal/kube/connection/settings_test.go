package connection_test

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	execV1      = "client.authentication.k8s.io/v1"
	execV1beta1 = "client.authentication.k8s.io/v1beta1"
)

func TestBadSettingsAreRefusedByNameWithoutQuotingThem(t *testing.T) {
	host, ca := new("api.example.com"), pki.NewCA("ca")
	alice, bob := ca.Client("alice"), ca.Client("bob")
	for _, tc := range []struct {
		name     string
		settings connection.Settings
	}{
		{"host", connection.Settings{Host: new(" ")}},
		{"host", connection.Settings{Host: new(""), ConfigPath: new("another-cluster")}},
		{"host", connection.Settings{Host: new("https://")}},
		{"host", connection.Settings{Host: new("https://:443")}},
		{"host", connection.Settings{Host: new("ftp://a")}},
		{"host", connection.Settings{Host: new("https://me:hunter2@a")}},
		{"config_path", connection.Settings{ConfigPath: new("")}},
		{"config_path", connection.Settings{ConfigPath: new(kubeconfigOf("hunter2", "https://a"))}},
		{"config_paths", connection.Settings{ConfigPaths: filepath.SplitList(kubeconfigOf("hunter2", "https://a"))}},
		{"config_paths", connection.Settings{ConfigPaths: []string{}}},
		{"config_paths", connection.Settings{ConfigPath: new("a"), ConfigPaths: []string{"b"}}},
		{"config_raw", connection.Settings{ConfigRaw: new("\n")}},
		{"config_raw", connection.Settings{ConfigRaw: new("hunter2")}},
		{"config_raw", connection.Settings{ConfigRaw: new("{}")}},
		{"config_raw", connection.Settings{ConfigRaw: new("{}"), ConfigPath: new("a")}},
		{"config_raw", connection.Settings{ConfigRaw: new("users: [{name: a, user: {token: hunter2}}, {name: a, user: {token: hunter2}}]")}},
		{"config_raw", connection.Settings{ConfigRaw: new(kubeconfigOf("a", ""))}},
		{"config_command", connection.Settings{ConfigCommand: []string{}}},
		{"config_command", connection.Settings{ConfigCommand: []string{"", "hunter2"}}},
		{"config_command", connection.Settings{ConfigCommand: []string{"a"}, ConfigPath: new("a")}},
		{"config_context", connection.Settings{Host: host, ConfigContext: "a"}},
		{"config_context_auth_info", connection.Settings{Host: host, ConfigContextAuthInfo: "a"}},
		{"config_context_cluster", connection.Settings{Host: host, ConfigContextCluster: "a"}},
		{"token", connection.Settings{Host: host, Token: "Bearer hunter2"}},
		{"cluster_ca_certificate", connection.Settings{Host: host, ClusterCACertificate: "/etc/ca.pem"}},
		{"insecure", connection.Settings{Host: host, ClusterCACertificate: ca.PEM, Insecure: new(true)}},
		{"client_key", connection.Settings{Host: host, ClientCertificate: alice.CertPEM}},
		{"client_key", connection.Settings{Host: host, ClientCertificate: alice.CertPEM, ClientKey: "hunter2"}},
		{"client_key", connection.Settings{Host: host, ClientCertificate: alice.CertPEM, ClientKey: bob.KeyPEM}},
		{"client_certificate", connection.Settings{Host: host, ClientKey: alice.KeyPEM}},
		{"proxy_url", connection.Settings{Host: host, ProxyURL: "ftp://me:hunter2@proxy:3128"}},
		{"exec.api_version", connection.Settings{Host: host, Exec: &connection.Exec{APIVersion: "v1", Command: "a"}}},
		{"exec.command", connection.Settings{Host: host, Exec: &connection.Exec{APIVersion: execV1}}},
	} {
		_, err := connection.NewSource(tc.settings)
		if mistake, ok := errors.AsType[*connection.SettingError](err); !ok || mistake.Name != tc.name || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error on %s", err, tc.name)
		}
	}
}

func TestThereIsNoFallbackForAMissingConnection(t *testing.T) {
	t.Setenv("KUBECONFIG", kubetest.WriteFile(t, t.TempDir(), "config", kubeconfigOf("a", "https://a.example.com")))
	t.Setenv("KUBERNETES_MASTER", "https://a.example.com")
	t.Setenv("KUBERNETES_SERVICE_HOST", "a.example.com")
	for _, name := range []string{"KUBE_HOST", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"} {
		t.Setenv(name, "")
	}
	settings, _ := connection.Settings{Token: "t"}.WithEnvironment(os.Getenv)
	if _, err := connection.NewSource(settings); !errors.Is(err, connection.ErrNoConnection) {
		t.Errorf("got %v", err)
	}
}

func TestHostForms(t *testing.T) {
	for given, want := range map[string]string{
		"203.0.113.7":                     "https://203.0.113.7",
		" api.example.com:6443\n":         "https://api.example.com:6443",
		"2001:db8::1":                     "https://[2001:db8::1]",
		"[2001:db8::1]:6443":              "https://[2001:db8::1]:6443",
		"http://127.0.0.1:8001/":          "http://127.0.0.1:8001",
		"HTTPS://example.com/k8s/c/main/": "https://example.com/k8s/c/main",
	} {
		if got := kubetest.MustSource(t, connection.Settings{Host: &given}).String(); got != want {
			t.Errorf("%q: got %s, want %s", given, got, want)
		}
	}
}

func TestCertificateAndTokenForms(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.OnlyFor(func() string { return "abc" }, kubetest.Healthy()))
	encoded := base64.StdEncoding.EncodeToString([]byte(front.CAPEM))
	for name, ca := range map[string]string{
		"PEM":            front.CAPEM,
		"base64":         encoded,
		"wrapped base64": encoded[:64] + "\n" + encoded[64:] + "\n",
		"Windows":        "\ufeff" + strings.ReplaceAll(front.CAPEM, "\n", "\r\n"),
		"indented":       "  " + strings.ReplaceAll(front.CAPEM, "\n", "\n  "),
		"bundle":         pki.NewCA("other").PEM + front.CAPEM,
	} {
		t.Run(name, func(t *testing.T) {
			waittest.Want(t, kubetest.CheckEndpoint(t, connection.Settings{Host: &front.Address, ClusterCACertificate: ca, Token: " abc\n"}), wait.Ready)
		})
	}
}

func TestAHostWithAPathPrefix(t *testing.T) {
	front := kubetest.FakeServer(t, http.StripPrefix("/clusters/main", kubetest.Healthy()))
	waittest.Want(t, kubetest.CheckEndpoint(t, connection.Settings{Host: new(front.Host + "/clusters/main/"), ClusterCACertificate: front.CAPEM}), wait.Ready)
}

func TestServerNameAndInsecure(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.Healthy())
	front.Present(front.CA.Server("kubernetes.default"))
	settings := kubetest.SettingsFor(front.Connection)
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Denied, "not valid for 127.0.0.1", "kubernetes.default", "tls_server_name")
	settings.TLSServerName = "kubernetes.default"
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Ready)

	waittest.Want(t, kubetest.CheckEndpoint(t, connection.Settings{Host: &front.Host, Insecure: new(false)}), wait.Denied, "x509")
	waittest.Want(t, kubetest.CheckEndpoint(t, connection.Settings{Host: &front.Host, Insecure: new(true)}), wait.Ready)
}

// certificateServer is a healthy server that lets in only the clients of its CA.
func certificateServer(t *testing.T) (connection.Settings, *pki.CA) {
	ca := pki.NewCA("cluster")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.VerifiedChains) == 0 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		kubetest.Healthy().ServeHTTP(w, r)
	}))
	server.TLS = ca.Server().TLSConfig()
	server.TLS.ClientAuth, server.TLS.ClientCAs = tls.VerifyClientCertIfGiven, ca.Pool()
	server.StartTLS()
	t.Cleanup(server.Close)
	return connection.Settings{Host: &server.URL, ClusterCACertificate: ca.PEM}, ca
}

func TestClientCertificate(t *testing.T) {
	settings, ca := certificateServer(t)
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Denied)
	alice := ca.Client("alice")
	settings.ClientCertificate, settings.ClientKey = alice.CertPEM, base64.StdEncoding.EncodeToString([]byte(alice.KeyPEM))
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Ready)
}

func TestProxy(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.Healthy())
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:right")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		upstream, err := net.Dial("tcp", front.Address)
		if err != nil {
			return
		}
		defer upstream.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		tunnels.Add(1)
		io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, upstream)
		io.Copy(upstream, client)
	}))
	defer proxy.Close()
	address := proxy.Listener.Addr().String()

	settings := kubetest.SettingsFor(front.Connection)
	settings.ProxyURL = "http://me:hunter2@" + address
	refused := kubetest.CheckEndpoint(t, settings)
	waittest.Want(t, refused, wait.Denied, "proxy "+address+" refused the credentials (407)")
	kubetest.WantNoText(t, waittest.Text(refused), "hunter2")

	settings.ProxyURL = "http://me:right@" + address
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Ready)
	if tunnels.Load() != 1 {
		t.Errorf("the check opened %d tunnels", tunnels.Load())
	}
}

func TestEnvironment(t *testing.T) {
	type variables = map[string]string
	direct := variables{
		"KUBE_HOST": "env", "KUBE_CLUSTER_CA_CERT_DATA": "ca", "KUBE_TLS_SERVER_NAME": "name", "KUBE_INSECURE": "true",
		"KUBE_TOKEN": "token", "KUBE_CLIENT_CERT_DATA": "cert", "KUBE_CLIENT_KEY_DATA": "key", "KUBE_PROXY_URL": "proxy",
	}
	file := variables{"KUBE_CONFIG_PATH": "env", "KUBE_CONFIG_PATHS": "other", "KUBE_CTX": "context", "KUBE_CTX_AUTH_INFO": "user", "KUBE_CTX_CLUSTER": "cluster"}
	own := connection.Settings{
		Host: new("https://env/"), ClusterCACertificate: "1", TLSServerName: "2", Insecure: new(false),
		Token: "3", ClientCertificate: "4", ClientKey: "5", ProxyURL: "6",
	}
	for name, tc := range map[string]struct {
		env         variables
		given, want connection.Settings
	}{
		"direct": {direct, connection.Settings{}, connection.Settings{
			Host: new("env"), ClusterCACertificate: "ca", TLSServerName: "name", Insecure: new(true),
			Token: "token", ClientCertificate: "cert", ClientKey: "key", ProxyURL: "proxy",
		}},
		"kubeconfig":                   {file, connection.Settings{}, connection.Settings{ConfigPath: new("env"), ConfigContext: "context", ConfigContextAuthInfo: "user", ConfigContextCluster: "cluster"}},
		"several kubeconfigs":          {variables{"KUBE_CONFIG_PATHS": "a" + string(os.PathListSeparator) + "b"}, connection.Settings{}, connection.Settings{ConfigPaths: []string{"a", "b"}}},
		"arguments win":                {direct, own, own},
		"a token for the block's host": {variables{"KUBE_TOKEN": "token"}, connection.Settings{Host: new("a")}, connection.Settings{Host: new("a"), Token: "token"}},
		"another host's credentials":   {direct, connection.Settings{Host: new("a")}, connection.Settings{Host: new("a"), ProxyURL: "proxy"}},
		"an unrelated kubeconfig":      {file, connection.Settings{Host: new("a")}, connection.Settings{Host: new("a")}},
		"a command's context": {file, connection.Settings{ConfigCommand: []string{"a"}}, connection.Settings{
			ConfigCommand: []string{"a"}, ConfigContext: "context", ConfigContextAuthInfo: "user", ConfigContextCluster: "cluster",
		}},
		"an empty host stays empty": {file, connection.Settings{Host: new("")}, connection.Settings{Host: new("")}},
		"an empty path stays empty": {file, connection.Settings{ConfigPath: new("")}, connection.Settings{ConfigPath: new("")}},
	} {
		got, err := tc.given.WithEnvironment(func(name string) string { return tc.env[name] })
		if err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, tc.want)
		}
	}
	if _, err := (connection.Settings{}).WithEnvironment(func(name string) string { return variables{"KUBE_INSECURE": "maybe"}[name] }); err == nil {
		t.Error("KUBE_INSECURE=maybe was accepted")
	}
}
