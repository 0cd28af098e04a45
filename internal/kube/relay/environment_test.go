package relay

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/pki"
)

func TestEnvironmentConflicts(t *testing.T) {
	t.Parallel()
	c := open(t, failingSource(nil), Options{})
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	kubeconfig := func(cluster, user string) string {
		return file(`{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}],
  clusters: [{name: a, cluster: {server: "https://a.invalid", ` + cluster + `}}], users: [{name: a, user: {` + user + `}}]}`)
	}
	plain, proxied := kubeconfig("", "token: hunter2"), kubeconfig(`proxy-url: "http://me:hunter2@proxy.invalid"`, "")
	absent, separator := filepath.Join(t.TempDir(), "absent"), string(os.PathListSeparator)
	client, other := pki.NewCA("ca").Client("a"), pki.NewCA("ca").Client("b")
	withCertificate := kubeconfig("", "client-certificate: "+file(client.CertPEM)+", client-key-data: "+base64.StdEncoding.EncodeToString([]byte(client.KeyPEM)))
	type env = map[string]string
	path := func(path string) env { return env{"KUBE_CONFIG_PATH": path} }

	for name, tc := range map[string]struct {
		env  env
		want string
	}{
		"nothing":                {env{"KUBE_INSECURE": "false", "KUBE_HOST": "a", "KUBE_TOKEN": "a", "KUBE_CTX": "a", "HTTPS_PROXY": "a"}, ""},
		"proxy":                  {env{"KUBE_PROXY_URL": "hunter2"}, `KUBE_PROXY_URL is set: give those providers proxy_url = ""`},
		"server name":            {env{"KUBE_TLS_SERVER_NAME": "a"}, `tls_server_name = ""`},
		"insecure":               {env{"KUBE_INSECURE": "1"}, "insecure = false"},
		"user":                   {env{"KUBE_USER": "a"}, `username = ""`},
		"password":               {env{"KUBE_PASSWORD": "hunter2"}, `password = ""`},
		"certificate":            {env{"KUBE_CLIENT_CERT_DATA": "a"}, `client_certificate = ""`},
		"key pair":               {env{"KUBE_CLIENT_CERT_DATA": client.CertPEM, "KUBE_CLIENT_KEY_DATA": client.KeyPEM}, ""},
		"kubeconfig's pair":      {path(withCertificate), ""},
		"another key":            {env{"KUBE_CONFIG_PATHS": withCertificate, "KUBE_CLIENT_KEY_DATA": other.KeyPEM}, "KUBE_CLIENT_KEY_DATA does not match"},
		"old exec":               {path(kubeconfig("", "exec: {apiVersion: client.authentication.k8s.io/v1alpha1, command: absent, interactiveMode: Never}")), "unsupported apiVersion"},
		"another's home":         {env{"KUBE_CONFIG_PATHS": "~other/config" + separator + plain}, "home folder"},
		"null device":            {path(os.DevNull), ""},
		"proxy in a second file": {env{"KUBE_CONFIG_PATHS": file("current-context: a") + separator + proxied}, "has a proxy-url"},
		"plain kubeconfig":       {path(plain), ""},
		"overridden trust":       {path(kubeconfig("tls-server-name: a, insecure-skip-tls-verify: true", "")), ""},
		"exec":                   {path(kubeconfig("", "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: absent}")), ""},
		"proxy-url":              {path(proxied), `KUBE_CONFIG_PATH names a kubeconfig that has a proxy-url: give those providers config_path = ""`},
		"basic auth":             {path(kubeconfig("", "username: a, password: hunter2")), "is invalid"},
		"auth-provider":          {path(kubeconfig("", "auth-provider: {name: gcp}")), "auth-provider"},
		"tokenFile":              {path(kubeconfig("", "tokenFile: "+file("hunter2"))), "tokenFile"},
		"impersonation":          {path(kubeconfig("", "as: admin")), "impersonates"},
		"bad certificate":        {path(kubeconfig("", "client-certificate-data: YQ==, client-key-data: YQ==")), "client certificate"},
		"missing":                {path(absent), "does not exist"},
		"not a kubeconfig":       {path(file("hunter2")), "cannot be read or parsed"},
		"not a regular file":     {path(t.TempDir()), "not a regular file"},
		"missing context":        {env{"KUBE_CONFIG_PATH": plain, "KUBE_CTX": "b"}, "context"},
		"missing user":           {env{"KUBE_CONFIG_PATH": plain, "KUBE_CTX_AUTH_INFO": "b"}, "context"},
		"missing cluster":        {env{"KUBE_CONFIG_PATH": plain, "KUBE_CTX_CLUSTER": "b"}, "context"},
		"several":                {env{"KUBE_CONFIG_PATHS": absent + separator + plain}, ""},
		"several with proxy":     {env{"KUBE_CONFIG_PATHS": proxied + separator + plain}, "KUBE_CONFIG_PATHS names a kubeconfig that has a proxy-url: unset it"},
	} {
		got := strings.Join(c.EnvironmentConflicts(func(name string) string { return tc.env[name] }), "\n")
		if !strings.Contains(got, tc.want) || (got == "") != (tc.want == "") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
