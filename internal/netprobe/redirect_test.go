package netprobe

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestSameServer(t *testing.T) {
	for pair, want := range map[string]bool{
		"https://a.test/x https://A.test:443/y":  true,
		"http://a.test https://a.test":           true,
		"https://a.test http://a.test":           false,
		"https://a.test:8443 http://a.test:8443": false,
		"https://a.test https://a.test:8443":     false,
		"http://a.test https://a.test:8443":      false,
		"https://a.test https://sub.a.test":      false,
		"http://a.test https://b.test":           false,
	} {
		from, to, _ := strings.Cut(pair, " ")
		if got := sameServer(must(ParseURL(from)), must(ParseURL(to))); got != want {
			t.Errorf("%s: got %v", pair, got)
		}
	}
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	var (
		seen  recorder[string]
		chain recorder[string]
	)
	handler := func(w http.ResponseWriter, r *http.Request) {
		seen.add(fmt.Sprintf("%s key=%s basic=%t cert=%t referer=%s", r.URL.Path, r.Header.Get("X-Key"),
			r.Header.Get("Authorization") != "", r.TLS != nil && len(r.TLS.PeerCertificates) > 0, r.Referer()))
		if next := chain.all()[len(seen.all())-1]; next != "" {
			http.Redirect(w, r, next, http.StatusFound)
		}
	}
	home, away, plain := serveTLS(t, handler), serveTLS(t, handler), serve(t, handler)
	for _, next := range []string{"/same", away.URL + "/away", home.URL + "/back", plain.URL + "/plain", ""} {
		chain.add(next)
	}
	probe := get("https://me:secret@" + addressOfServer(home).String() + "/first?key=secret")
	probe.Header, probe.Roots, probe.Certificates = http.Header{"X-Key": {"k"}}, rootsOf(home), home.TLS.Certificates
	waittest.Want(t, checkHTTP(t, probe), wait.Ready)
	const all, none = " key=k basic=true cert=true referer=", " key= basic=false cert=false referer="
	if got, want := seen.all(), []string{"/first" + all, "/same" + all, "/away" + none, "/back" + none, "/plain" + none}; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestConnectToFollowsOnlyItsHost(t *testing.T) {
	probe := get("http://app.test")
	probe.ConnectTo = Address{"192.0.2.7", "8080"}
	for target, want := range map[string]string{
		"http://app.test/x": "192.0.2.7:8080", "https://app.test": "192.0.2.7:443", "http://sso.test": "sso.test:80",
	} {
		if got := probe.dialAddress(must(ParseURL(target))); got.String() != want {
			t.Errorf("%s: dials %s, want %s", target, got, want)
		}
	}
	for _, start := range []string{"http://app.test", "https://app.test"} {
		probe.URL = must(ParseURL(start))
		_, verdict, _ := probe.redirect(hop{url: must(ParseURL("https://app.test"))}, reply{status: 302, header: http.Header{"Location": {"http://app.test/"}}})
		waittest.Want(t, verdict, wait.Pending, "connect_to does not go from https to http")
	}
}

func TestLoginPage(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/app":
			http.Redirect(w, r, "/login?next="+r.URL.RawQuery, http.StatusFound)
		case "/dir":
			http.Redirect(w, r, "/dir/", http.StatusMovedPermanently)
		default:
			_, _ = io.WriteString(w, "Sign in")
		}
	})
	for name, c := range map[string]struct {
		path     string
		probe    HTTP
		want     wait.State
		phrase   string
		warnings int
	}{
		"warns":            {"/app", HTTP{}, wait.Ready, "redirected to " + server.URL + "/login: HTTP 200", 1},
		"meant":            {"/app", HTTP{Redirects: Follow}, wait.Ready, "/login", 0},
		"not followed":     {"/app", HTTP{Redirects: Stay}, wait.Pending, "it points to " + server.URL + "/login", 0},
		"told by its body": {"/app", HTTP{BodyRegex: regexp.MustCompile("Orders")}, wait.Pending, "does not match", 0},
		"shown by body":    {"/app", HTTP{BodyRegex: regexp.MustCompile("Sign")}, wait.Ready, "/login", 0},
		"redirect awaited": {"/app", HTTP{StatusCodes: []int{302}}, wait.Ready, "HTTP 302", 0},
		"same page":        {"/dir", HTTP{}, wait.Ready, "/dir/", 0},
	} {
		t.Run(name, func(t *testing.T) {
			c.probe.URL, c.probe.Method = must(ParseURL(server.URL+c.path+"?secret")), http.MethodGet
			verdict := checkHTTP(t, &c.probe)
			waittest.Want(t, verdict, c.want, c.phrase)
			if len(verdict.Warnings) != c.warnings {
				t.Errorf("got warnings %q, want %d", verdict.Warnings, c.warnings)
			}
		})
	}
}

func TestAnotherHostPassesOnlyIfThePageIsIdentified(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, "Sign in")
	})
	via, _ := httpProxy(t, addressOfServer(server))
	readyWhen := func(source string) expr.Expressions {
		return expr.Expressions{ReadyWhen: must(HTTPScope.CompileBool(source))}
	}
	for name, c := range map[string]struct {
		from, to string
		probe    HTTP
		want     wait.State
	}{
		"sign-on":           {"app.test", "sso.test", HTTP{}, wait.Pending},
		"a subdomain":       {"app.test", "login.app.test", HTTP{}, wait.Pending},
		"only the status":   {"app.test", "sso.test", HTTP{Rule: readyWhen("status == 200")}, wait.Pending},
		"to www":            {"app.test", "WWW.app.test", HTTP{}, wait.Ready},
		"from www":          {"www.app.test", "app.test.", HTTP{}, wait.Ready},
		"another port":      {"app.test", "app.test:8080", HTTP{}, wait.Ready},
		"there and back":    {"app.test", "sso.test/?to=http://app.test", HTTP{}, wait.Ready},
		"meant":             {"app.test", "sso.test", HTTP{Redirects: Follow}, wait.Ready},
		"body_regex":        {"app.test", "sso.test", HTTP{BodyRegex: regexp.MustCompile("Sign")}, wait.Ready},
		"ready_when":        {"app.test", "sso.test", HTTP{Rule: readyWhen("body.contains('Sign')")}, wait.Ready},
		"the Host header's": {"192.0.2.7", "www.app.test", HTTP{Client: Client{Header: http.Header{"Host": {"app.test:80"}}}}, wait.Ready},
	} {
		t.Run(name, func(t *testing.T) {
			c.probe.URL = must(ParseURL("http://" + c.from + "/?to=" + url.QueryEscape("http://"+c.to)))
			c.probe.Method = http.MethodGet
			c.probe.Proxy = via
			verdict := checkHTTP(t, &c.probe)
			waittest.Want(t, verdict, c.want, "HTTP 200")
			if len(verdict.Warnings) > 0 {
				t.Errorf("got the warnings %q", verdict.Warnings)
			}
		})
	}
}

func TestRedirectedBody(t *testing.T) {
	probe := get("https://app.test")
	post := hop{url: probe.URL, method: http.MethodPost, body: "ping", sameOrigin: true}
	for got, want := range map[[2]string]string{
		{"303", "/x"}: "GET ", {"307", "/x"}: "POST ping", {"303", "https://sso.test"}: "GET ", {"307", "https://sso.test"}: "stops",
	} {
		status := map[string]int{"303": http.StatusSeeOther, "307": http.StatusTemporaryRedirect}[got[0]]
		next, _, ok := probe.redirect(post, reply{status: status, header: http.Header{"Location": {got[1]}}})
		if sent := next.method + " " + next.body; ok == (want == "stops") || (ok && sent != want) {
			t.Errorf("%v: sends %q (%v), want %q", got, sent, ok, want)
		}
	}
}

func TestRedirectLoop(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) })
	waittest.Want(t, checkHTTP(t, get(server.URL)), wait.Pending, "more than 50 redirects")
}
