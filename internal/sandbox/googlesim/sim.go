package googlesim

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// The world starts with one project, and one account that may do anything.
const (
	DefaultProject       = "demo-project"
	DefaultProjectNumber = "123456789012"
	DefaultRegion        = "us-central1"
	DefaultZone          = "us-central1-a"
	DefaultAccount       = "terraform@demo-project.iam.gserviceaccount.com"
	DefaultToken         = "simulated-access-token"
)

// Settings control how the simulator answers, as opposed to what exists in it.
type Settings struct {
	// PageSize caps the items on a page. Zero leaves it to the API's default.
	PageSize int
	// EmptyPages puts a page with no items before every page that has some.
	EmptyPages bool
	// Unreachable lists scopes, such as "zones/us-central1-b", that aggregated
	// lists, fleet features and GKE's operations cannot see into.
	Unreachable []string
	// UnreachableWarning reports those scopes by this warning code
	// (UNREACHABLE or PARTIAL_SUCCESS) in place of the unreachables list.
	UnreachableWarning string
	// OperationTime is how long each operation takes that a client starts.
	OperationTime time.Duration
}

// Sim is a running simulator. Its methods may be called at any moment, from
// any goroutine, and from hooks.
type Sim struct {
	// URL is the root of the server. Each API lies below a prefix of its own.
	URL string

	server *http.Server
	routes []route
	log    requestLog

	mu      sync.Mutex // guards world and hosting
	world   world
	hosting hosting
}

// Start serves a new world on a free loopback port until Close.
func Start() (*Sim, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the Google simulator: %w", err)
	}
	s := &Sim{URL: "http://" + listener.Addr().String(), routes: allRoutes(), world: newWorld()}
	s.Put(
		Project{Name: DefaultProject, Number: DefaultProjectNumber},
		Account{Email: DefaultAccount},
		Token{Value: DefaultToken},
	)
	s.server = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // It returns only when Close is called.
	return s, nil
}

// TB is the part of testing.TB that New needs.
type TB interface {
	Helper()
	Fatal(args ...any)
	Cleanup(func())
}

// New starts a simulator that is closed when the test ends.
func New(t TB) *Sim {
	t.Helper()
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// Close stops the server and closes open connections.
func (s *Sim) Close() {
	_ = s.server.Close() // Its only error is that of closing the listener twice.
}

// Set changes the settings. change must not call the simulator.
func (s *Sim) Set(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.world.settings)
}

func (s *Sim) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has disconnected.
	}
	req := Request{Time: time.Now(), Method: r.Method, Query: r.URL.Query(), Header: r.Header, Body: string(body)}
	req.Service, req.Path = splitService(r)

	s.log.runBefore(req)
	req.Account = s.accountOf(req)
	var answer response
	if fault := s.log.faultFor(req); fault != nil {
		answer = fault(req)
	} else {
		answer = s.answer(req)
	}
	req.Status = answer.status
	s.log.record(req)

	if answer.hang {
		<-r.Context().Done()
	}
	if answer.status == 0 {
		panic(http.ErrAbortHandler)
	}
	contentType := "text/html; charset=UTF-8"
	if json.Valid(answer.body) {
		contentType = "application/json; charset=UTF-8"
	}
	w.Header().Set("Content-Type", contentType)
	if answer.retryAfter != "" {
		w.Header().Set("Retry-After", answer.retryAfter)
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // This fails only if the client has disconnected.
}

// splitService tells which API a request is for, and the path that Google
// would have seen.
func splitService(r *http.Request) (service, path string) {
	switch {
	case r.Method == http.MethodConnect || r.URL.IsAbs():
		return ProxyTrap, r.Host
	case r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, "/computeMetadata/"):
		return MetadataTrap, r.URL.Path
	}
	service, path, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return service, "/" + path
}

// response is an answer ready to send. With no status, the connection is closed.
type response struct {
	status     int
	body       []byte
	hang       bool
	retryAfter string
}

func jsonResponse(status int, body object) response {
	encoded, err := json.Marshal(body)
	if err != nil {
		return response{status: http.StatusInternalServerError, body: []byte(err.Error())}
	}
	return response{status: status, body: encoded}
}

// endpoints maps the names in hashicorp/google's <name>_custom_endpoint to paths.
var endpoints = map[string]string{
	"compute":             "/compute/compute/v1/",
	"container":           "/container/v1/",
	"gke_hub":             "/gkehub/v1/",
	"gke_hub2":            "/gkehub/v1/",
	"iam":                 "/iam/v1/",
	"iam_credentials":     "/iamcredentials/v1/",
	"resource_manager":    "/cloudresourcemanager/v1/",
	"resource_manager_v3": "/cloudresourcemanager/v3/",
	"service_networking":  "/servicenetworking/v1/",
	"service_usage":       "/serviceusage/v1/",
	"sql":                 "/sqladmin/sql/v1beta4/",
}

// cleared are the variables that could lead a client to real credentials.
var cleared = []string{
	"GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON", "GOOGLE_APPLICATION_CREDENTIALS",
	"GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_BILLING_PROJECT", "USER_PROJECT_OVERRIDE",
	"GOOGLE_CLOUD_QUOTA_PROJECT", "GOOGLE_CLOUD_UNIVERSE_DOMAIN", "CLOUDSDK_CORE_REQUEST_REASON",
	"GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT",
	// With a region, a cluster's bare name would not lead to DefaultZone.
	"GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE",
	"NO_PROXY", "no_proxy",
}

// Endpoint is the value for <name>_custom_endpoint, such as Endpoint("sql").
func (s *Sim) Endpoint(name string) string {
	return s.URL + endpoints[name]
}

// Root is the value for an API in custom_endpoints, such as Root("redis").
func (s *Sim) Root(api string) string { return s.URL + "/" + api + "/" }

// Env is the environment that points this provider and hashicorp/google at the
// simulator as DefaultAccount. An empty value clears a variable. Whatever else
// they connect to ends in ProxyTrap or MetadataTrap.
func (s *Sim) Env() map[string]string {
	env := map[string]string{
		"GOOGLE_PROJECT":                    DefaultProject,
		"GOOGLE_ZONE":                       DefaultZone,
		"GOOGLE_OAUTH_ACCESS_TOKEN":         DefaultToken,
		"GOOGLE_API_USE_CLIENT_CERTIFICATE": "false",
		"READINESS_GOOGLE_ROOT_URL":         s.URL,
		"GCE_METADATA_HOST":                 s.host(),
		"HTTPS_PROXY":                       s.URL,
		"https_proxy":                       s.URL,
		"HTTP_PROXY":                        s.URL,
	}
	for _, name := range cleared {
		env[name] = ""
	}
	for name := range endpoints {
		env["GOOGLE_"+strings.ToUpper(name)+"_CUSTOM_ENDPOINT"] = s.Endpoint(name)
	}
	return env
}

// Strays lists what clients tried to reach beyond loopback, and were refused.
// It leaves out two questions that hashicorp/google always asks as it starts,
// and does without: its own email, and the project of the machine.
func (s *Sim) Strays() []string {
	var strays []string
	for _, r := range s.Requests(Match{}) {
		expected := r.Path == "openidconnect.googleapis.com:443" || r.Path == "/computeMetadata/v1/project/project-id"
		if (r.Service == MetadataTrap || r.Service == ProxyTrap) && !expected {
			strays = append(strays, r.Service+" "+r.Path)
		}
	}
	return strays
}

func (s *Sim) host() string {
	return strings.TrimPrefix(s.URL, "http://")
}

// Transport sends requests for Google's own hosts to the simulator, for
// clients that have no endpoint setting. The log shows the host that was meant
// in the X-Forwarded-Host header.
func (s *Sim) Transport() http.RoundTripper {
	return redirect{host: s.host(), next: &http.Transport{DisableKeepAlives: true}}
}

type redirect struct {
	host string
	next http.RoundTripper
}

func (t redirect) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != t.host {
		service, _, ok := strings.Cut(r.URL.Hostname(), ".")
		if !ok {
			return nil, fmt.Errorf("%s is not a Google API", r.URL.Host)
		}
		r = r.Clone(r.Context())
		r.Header.Set("X-Forwarded-Host", r.URL.Host)
		r.URL.Scheme, r.URL.Host, r.Host = "http", t.host, t.host
		r.URL.Path, r.URL.RawPath = "/"+service+r.URL.Path, ""
	}
	return t.next.RoundTrip(r)
}
