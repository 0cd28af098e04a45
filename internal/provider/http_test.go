//go:build acceptance

package provider

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/knownvalue"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/pki"
)

// tunnelTo is a proxy that takes every CONNECT to one address, whatever was asked for.
func tunnelTo(t *testing.T, upstream string) string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server, err := new(net.Dialer).DialContext(r.Context(), "tcp", upstream)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			io.Copy(server, client)
			server.Close()
		}()
		io.Copy(client, server)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestHTTPBasic(t *testing.T) {
	testBasicLifecycle(t, func(t *testing.T) basicGate {
		url := newLifecycleSite(t).url + "/up"
		return basicGate{
			Type: "readiness_http", Arguments: fmt.Sprintf("url = %q", url),
			Want: map[string]knownvalue.Check{"id": knownvalue.StringExact(url), "status_code": knownvalue.Int64Exact(200)},
		}
	})
}

func TestHTTPSendsAndChecksWhatItIsTold(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		ca := pki.NewCA("site")
		client := ca.Client("gate")
		var stage atomic.Int32
		mux := http.NewServeMux()
		mux.HandleFunc("POST /query", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, password, _ := r.BasicAuth()
			got := fmt.Sprintf("%s %s %s %s %s %d", body, password, r.URL.RawQuery, r.Header.Get("X-Kept"), r.Header.Get("X-Once"), len(r.TLS.VerifiedChains))
			if want := "ping url-s3cret key=query-s3cret kept-s3cret once-s3cret 1"; got != want {
				t.Errorf("the request had %q, want %q", got, want)
			}
			w.WriteHeader([]int{http.StatusForbidden, http.StatusOK, http.StatusConflict, http.StatusConflict}[stage.Load()])
			io.WriteString(w, []string{got, "pong", got, "pong"}[stage.Load()])
		})
		mux.HandleFunc("GET /up", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
		server := httptest.NewUnstartedServer(mux)
		server.TLS = ca.Server("app.test").TLSConfig()
		server.TLS.ClientAuth, server.TLS.ClientCAs = tls.VerifyClientCertIfGiven, ca.Pool()
		server.StartTLS()
		t.Cleanup(server.Close)
		address := server.Listener.Addr().String()

		w := c.Workspace(t)
		w.Setenv("TF_LOG_PROVIDER", "TRACE")
		w.Setenv("TF_LOG_PATH", filepath.Join(w.Dir, "provider.log"))
		w.Setenv("HTTPS_PROXY", tunnelTo(t, address))
		w.Configf(`
			resource "readiness_http" "full" {
			  url                = "https://me:url-s3cret@app.test/query?key=query-s3cret"
			  method             = "POST"
			  request_body       = "ping"
			  request_headers    = { X-Kept = "kept-s3cret" }
			  request_headers_wo = { X-Once = "once-s3cret\n" }
			  status_codes       = [409]
			  body_regex         = "^pong$"
			  ca_cert_pem        = base64encode(%q)
			  client_cert_pem    = %q
			  client_key_pem     = %q
			  connect_to         = %q
			  poll_interval      = "50ms"
			  denial_grace       = "0s"
			}
			data "readiness_http" "proxy_variable" {
			  proxy_url = ""
			  url       = "https://app.test/up"
			  insecure  = true
			}`, ca.PEM, client.CertPEM, client.KeyPEM, address)

		apply := w.StartApply()
		for _, reason := range []string{"HTTP 403 Forbidden, want 409", "HTTP 200 OK, want 409", "does not match body_regex"} {
			apply.AwaitProgress(reason)
			stage.Add(1)
		}
		result := apply.Wait().WantSuccess().WantNoWarnings()
		w.WantAttribute("readiness_http.full", "id", "https://app.test/query at "+address)
		w.WantAttribute("readiness_http.full", "status_code", "409")
		w.WantAttribute("data.readiness_http.proxy_variable", "status_code", "204")
		if strings.Contains(result.Stdout+result.Stderr+result.Progress+w.Read("provider.log"), "s3cret") {
			t.Error("a secret is in the output, the progress file or the log")
		}
		if strings.Contains(w.Read("terraform.tfstate"), "once-s3cret") {
			t.Error("the write-only header is in the state")
		}
		w.Plan().WantNoChanges()
	})
}

func TestHTTPLoginPageIsNoSilentPass(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login?state=1", http.StatusFound)
			}
		}))
		t.Cleanup(server.Close)
		w := c.Workspace(t)
		w.Configf(`
			resource "readiness_http" "default" { url = "%[1]s/default" }
			resource "readiness_http" "meant" {
			  url              = "%[1]s/meant"
			  follow_redirects = true
			}
			data "readiness_http" "strict" {
			  url              = "%[1]s/strict"
			  follow_redirects = false
			  timeouts { read = "0s" }
			  depends_on = [readiness_http.meant]
			}`, server.URL)
		result := w.TryApply()
		result.WantError("/strict is not ready", "HTTP 302", "it points to "+server.URL+"/login")
		result.WantWarning("/default", "login or holding page")
		if len(result.Warnings) != 1 {
			t.Errorf("got the warnings %v, want one", result.Warnings)
		}
		w.WantAttribute("readiness_http.meant", "final_url", server.URL+"/login")
	})
}

func TestHTTPExpressionsDecideAndGiveValues(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		var stage atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/broken" {
				fmt.Fprintf(w, `{"state": "bad key %s"}`, r.URL.Query().Get("key"))
				return
			}
			io.WriteString(w, []string{"<html>", `{"version": "1", "db": {"version": "2"}}`, `{"version": "2", "build": 7}`}[stage.Load()])
		}))
		t.Cleanup(server.Close)
		w := c.Workspace(t)
		w.Configf(`
			resource "readiness_http" "release" {
			  url           = "%[1]s/health"
			  ready_when    = "json.version == '2'"
			  outputs       = { build = "json.build" }
			  poll_interval = "50ms"
			}
			resource "readiness_http" "broken" {
			  url         = "%[1]s/broken?key=query-s3cret"
			  failed_when = "json.state.startsWith('bad')"
			  depends_on  = [readiness_http.release]
			}`, server.URL)
		apply := w.StartApply()
		for _, reason := range []string{"the body is not JSON", "ready_when is false"} {
			apply.AwaitProgress(reason)
			stage.Add(1)
		}
		apply.Wait().WantError("/broken will not be ready", `json.state is "bad key (sensitive)"`)
		w.WantAttribute("readiness_http.release", "values", `{"build":"7"}`)
	})
}

func TestHTTPSignOnPageOnAnotherHostIsPendingAndSecretsStayHidden(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		const token = "Zk3Jq9XbT2mWv8LpR4sYc7Hn"
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if host, port, _ := net.SplitHostPort(r.Host); host == "app.localhost" {
				http.Redirect(w, r, "http://sso.localhost:"+port+r.URL.Path, http.StatusFound)
			}
			io.WriteString(w, `{"build": "hunter2"}`)
		}))
		t.Cleanup(server.Close)
		site := strings.Replace(server.URL, "127.0.0.1", "app.localhost", 1)
		w := c.Workspace(t)
		w.Setenv("TF_VAR_token", token)
		w.Setenv("TF_VAR_build", "hunter2")
		configure := func(arguments string) {
			w.Configf(`
				variable "token" { sensitive = true }
				variable "build" { sensitive = true }
				resource "readiness_http" "it" {
				  url = "%s/${var.token}/up"
				  %s
				}`, site, arguments)
		}
		var shown string

		configure("failed_when = \"json.build == '${var.build}'\"")
		result := w.TryApply()
		result.WantError("/(sensitive)/up will not be ready", "json.build is the value in the expression")
		shown += result.Stdout + result.Stderr + result.Progress

		configure("")
		apply := w.StartApply()
		apply.AwaitProgress("that is another host than app.localhost")
		apply.Interrupt()
		apply.Wait().WantError("interrupted")

		configure("follow_redirects = true")
		result = w.Apply().WantNoWarnings()
		shown += result.Stdout + result.Stderr + result.Progress
		if strings.Contains(shown, token) || strings.Contains(shown, "hunter2") {
			t.Errorf("a sensitive variable is shown:\n%s", shown)
		}
		w.WantAttribute("readiness_http.it", "id", site+"/(sensitive)/up")

		// A replaced gate would check again, and fail.
		configure("follow_redirects = false")
		w.Apply()
	})
}
