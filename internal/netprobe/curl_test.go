package netprobe

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// The tests in the files curl_*_test.go send the same request with curl and with the probe. Wherever curl
// gets a 200, the probe must pass, apart from the differences that the gate's page lists. curl comes from
// the PATH: it needs shared libraries, so it cannot be pinned as one file as the other programs are.

// curlResult is what curl makes of a case.
type curlResult int

const (
	curlPasses curlResult = iota
	curlRefuses
	// curlVaries is for a case that depends on the version of curl or of its TLS library.
	curlVaries
)

// request is one case, with what both clients are given and what each must make of it.
type request struct {
	url, body, header string
	method            string
	ca                string
	certificate       pki.Certificate
	insecure          bool
	connectTo, proxy  string
	// env has the proxy variables, separated by ";".
	env string
	// wantBody must be in the body, if it is set.
	wantBody string

	curl curlResult
	// refusal is part of the probe's verdict. If it is empty, the probe must pass.
	refusal string
	// listed is the text of the gate's page that allows a refusal where curl may pass.
	listed string
}

func compareWithCurl(t *testing.T, cases map[string]request) {
	t.Helper()
	page := string(must(os.ReadFile("../../templates/resources/http.md.tmpl")))
	_, differences, _ := strings.Cut(page, "## Differences from curl")
	for name, r := range cases {
		t.Run(name, func(t *testing.T) {
			passed, output := r.runCurl(t)
			if r.curl != curlVaries && passed != (r.curl == curlPasses) {
				t.Errorf("curl does not do what this case expects of it: %s", output)
			}
			_, verdict := r.probe(t).Check(t.Context())
			if r.refusal == "" {
				waittest.Want(t, verdict, wait.Ready)
				return
			}
			if verdict.State == wait.Ready || !strings.Contains(waittest.Text(verdict), r.refusal) {
				t.Errorf("want a refusal with %q, got %s: %s", r.refusal, verdict.State, waittest.Text(verdict))
			}
			if r.curl != curlRefuses && (r.listed == "" || !strings.Contains(differences, r.listed)) {
				t.Errorf("curl may pass and the probe does not, and the page does not list %q", r.listed)
			}
		})
	}
}

func (r request) runCurl(t *testing.T) (passed bool, output string) {
	t.Helper()
	args := []string{"--disable", "--silent", "--show-error", "--globoff", "--location", "--cookie", "", "--max-time", "30", "--write-out", "\n%{http_code}"}
	add := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	add("--request", r.method)
	add("--data", r.body)
	add("--header", r.header)
	add("--cacert", writeFile(t, r.ca))
	add("--cert", writeFile(t, r.certificate.CertPEM))
	add("--key", writeFile(t, r.certificate.KeyPEM))
	add("--proxy", r.proxy)
	if r.connectTo != "" {
		add("--connect-to", "::"+r.connectTo)
	}
	if r.insecure {
		args = append(args, "--insecure")
	}
	if strings.HasPrefix(r.header, "Accept-Encoding") {
		args = append(args, "--compressed")
	}
	cmd := exec.CommandContext(t.Context(), program(t, "curl"), append(args, r.url)...)
	cmd.Env = append(r.variables(), "HOME="+t.TempDir(), "LC_ALL=C.UTF-8")
	out, err := cmd.CombinedOutput()
	return err == nil && strings.HasSuffix(string(out), "\n200") && strings.Contains(string(out), r.wantBody), string(out)
}

func (r request) probe(t *testing.T) *HTTP {
	t.Helper()
	for _, setting := range r.variables() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	probe := get(r.url)
	probe.Method = cmp.Or(r.method, http.MethodGet)
	probe.Redirects = Follow
	probe.Insecure = r.insecure
	if r.body != "" {
		probe.Method = http.MethodPost
		probe.Body = r.body
	}
	if name, value, ok := strings.Cut(r.header, ": "); ok {
		probe.Header = http.Header{name: {value}}
	}
	if r.ca != "" {
		probe.Roots = x509.NewCertPool()
		probe.Roots.AppendCertsFromPEM([]byte(r.ca))
	}
	if r.certificate.CertPEM != "" {
		probe.Certificates = []tls.Certificate{r.certificate.TLS()}
	}
	if r.connectTo != "" {
		probe.ConnectTo = must(ParseAddress(r.connectTo))
	}
	if r.proxy != "" {
		probe.Proxy = must(ParseProxy(r.proxy))
	}
	if r.wantBody != "" {
		probe.BodyRegex = regexp.MustCompile(regexp.QuoteMeta(r.wantBody))
	}
	return probe
}

func (r request) variables() []string {
	return strings.FieldsFunc(r.env, func(c rune) bool { return c == ';' })
}

func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("this test needs %s on the PATH: %v", name, err)
	}
	return path
}

// writeFile returns the path of a new file, or "" if there is no content.
func writeFile(t *testing.T, content string) string {
	t.Helper()
	if content == "" {
		return ""
	}
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// named returns the URL of a loopback server under a name that both clients resolve without DNS.
func named(serverURL string) string { return strings.Replace(serverURL, "127.0.0.1", site, 1) }

const site = "app.localhost"
