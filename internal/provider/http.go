package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"regexp/syntax"
	"slices"
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/netprobe"
	"terraform-provider-readiness/internal/wait"
)

type httpArgs struct {
	requestArgs
	expressionArgs
	URL             string  `tfsdk:"url"`
	Method          string  `tfsdk:"method"`
	RequestBody     string  `tfsdk:"request_body"`
	StatusCodes     []int64 `tfsdk:"status_codes"`
	BodyRegex       string  `tfsdk:"body_regex"`
	FollowRedirects *bool   `tfsdk:"follow_redirects"`
}

type httpOut struct {
	StatusCode int64             `tfsdk:"status_code"`
	FinalURL   string            `tfsdk:"final_url"`
	Values     map[string]string `tfsdk:"values"`
}

var httpGate = definition[httpArgs, httpOut]{
	Name:         "http",
	Description:  "Waits until a URL answers with an accepted status and, if asked, a body that meets a condition.",
	PollInterval: time.Second,
	Attributes: slices.Concat(requestAttributes, []schema.Attribute{
		{
			Name: "url", Required: true, Public: publicURL, Check: schema.Parses(netprobe.ParseURL),
			Description: "An `http://` or `https://` URL. Its user, password and query, and a token in its path, are sent, but left out of `id` and of every message.",
		},
		{
			Name: "method", Check: schema.OneOf(http.MethodGet, http.MethodHead, http.MethodPost, http.MethodOptions),
			Description: "`GET` (default), `HEAD`, `POST` or `OPTIONS`. The request is sent on every check, so it must be harmless to repeat.",
		},
		{Name: "request_body", Public: hidden, Description: "The body of a `POST`."},
		{
			Name: "status_codes", Kind: schema.Ints, CheckInt: schema.Between(200, 599),
			Description: "The statuses that mean ready. Default: any 2xx. A redirect that is listed here is not followed.",
		},
		{
			Name: "body_regex", Public: hidden, Check: filled(schema.Parses(compileRegex)),
			Description: "An [RE2](https://github.com/google/re2/wiki/Syntax) expression that must match somewhere in the first 4 MiB of the body.",
		},
		{
			Name: "follow_redirects", Kind: schema.Bool, Role: schema.Tuning,
			Description: "`true` follows redirects wherever they lead, and `false` follows none. Left out, they are followed, but a page on " +
				"another host is pending unless `ready_when` or `body_regex` says what it must hold.",
		},
		{
			Name: "ready_when", Public: hidden, Check: filled(schema.Parses(netprobe.HTTPScope.CompileBool)),
			Description: "A CEL expression over `status`, `headers`, `body` and `json` that must be true. `status_codes` still applies.",
		},
		{
			Name: "failed_when", Public: hidden, Check: filled(schema.Parses(netprobe.HTTPScope.CompileBool)),
			Description: "A CEL expression that fails the gate when it is true, whatever the status.",
		},
		{
			Name: "outputs", Public: hidden, Kind: schema.StringMap, Check: schema.Parses(netprobe.HTTPScope.Compile),
			Description: "CEL expressions, by name. The gate waits until each has a value.",
		},
		{Name: "values", Kind: schema.StringMap, Role: schema.Output, KeysFrom: "outputs", Description: "The value of each of `outputs`; a list or a map is JSON. Null without `outputs`."},
		{Name: "status_code", Kind: schema.Int, Role: schema.Output, Description: "The status that passed."},
		{Name: "final_url", Role: schema.Output, Description: "The URL of the answer that passed, after redirects, without the parts that `id` leaves out."},
	}),
	Validate: httpArgs.validate,
	WhenSkipped: func(args httpArgs) (httpArgs, bool) {
		expectsPage := args.ReadyWhen != "" || args.BodyRegex != ""
		var hasOutputs bool
		args.expressionArgs, hasOutputs = args.forOutputsOnly()
		args.BodyRegex = ""
		if !expectsPage {
			// With ready_when, the outputs would also be read from another host's sign-on page.
			args.ReadyWhen = ""
		}
		return args, hasOutputs
	},
	Bind: bindHTTP,
}

// publicURL is the URL as messages show it.
func publicURL(text string) string {
	parsed, err := netprobe.ParseURL(text)
	if err != nil {
		return ""
	}
	return netprobe.DisplayURL(parsed)
}

func (a httpArgs) validate() error {
	probe, err := a.probe()
	switch {
	case err != nil:
		return err
	case a.StatusCodes != nil && len(a.StatusCodes) == 0:
		return schema.On("status_codes", errors.New("the list is empty: leave it out to accept any 2xx"))
	case a.RequestBody != "" && a.Method != http.MethodPost:
		return schema.On("request_body", errors.New(`a body needs method = "POST"`))
	case a.BodyRegex != "" && a.Method == http.MethodHead:
		return schema.On("body_regex", errors.New("the answer to HEAD has no body: use GET"))
	case probe.ReadsBody() && a.Method == http.MethodHead:
		return schema.On("method", errors.New("the answer to HEAD has no body, and an expression reads body or json: use GET"))
	case probe.URL.User != nil && a.IDTokenAudience != "":
		return schema.On("google_id_token_audience", errors.New("the token and the URL's user both need the Authorization header: remove one of them"))
	}
	return nil
}

func bindHTTP(e *env, args httpArgs) (gate.Subject[httpOut], error) {
	probe, err := args.probe()
	if err != nil {
		return gate.Subject[httpOut]{}, err
	}
	netprobe.AddURLSecrets(probe.URL)
	return gate.Subject[httpOut]{
		ID: args.id(netprobe.DisplayURL(probe.URL), probe.Client),
		Probe: func(ctx context.Context) (httpOut, wait.Verdict) {
			answer, verdict := probe.Check(ctx)
			if verdict.State != wait.Ready {
				// A skipped gate would keep these, and an error page is nothing to pass on.
				return httpOut{}, verdict
			}
			return httpOut{StatusCode: int64(answer.StatusCode), FinalURL: answer.URL, Values: answer.Values}, verdict
		},
	}, args.withIDToken(e, &probe.Client)
}

func (a httpArgs) probe() (*netprobe.HTTP, error) {
	client, clientErr := a.client()
	rule, ruleErr := a.compile(netprobe.HTTPScope)
	probe := &netprobe.HTTP{Client: client, Rule: rule, Method: cmp.Or(a.Method, http.MethodGet), Body: a.RequestBody}
	for _, code := range a.StatusCodes {
		probe.StatusCodes = append(probe.StatusCodes, int(code))
	}
	if a.FollowRedirects != nil {
		probe.Redirects = netprobe.Stay
		if *a.FollowRedirects {
			probe.Redirects = netprobe.Follow
		}
	}
	return probe, errors.Join(clientErr, ruleErr,
		parseInto(&probe.URL, "url", a.URL, netprobe.ParseURL),
		parseInto(&probe.BodyRegex, "body_regex", a.BodyRegex, compileRegex),
	)
}

// compileRegex is regexp.Compile with an error that does not quote the pattern, which may hold a sensitive variable.
func compileRegex(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("this is not a valid RE2 expression: %s", invalid.Code)
	}
	return compiled, err
}
