package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// ReadInterval is the default pause for each read that a check makes. It keeps ten gates under 70 reads a minute.
// Cloud SQL, which has one of the smallest read quotas, allows 180.
const ReadInterval = 10 * time.Second

// Probe reads a target and judges it.
type Probe struct {
	Client *gcp.Client
	Target Target
	Query  url.Values
	// Rule holds the user's expressions. Without a ReadyWhen, the built-in rules decide.
	Rule expr.Expressions
}

// Result is what a check found in a target that is ready.
type Result struct {
	// State is the value of the state field, such as ACTIVE. It is empty if no built-in rule read a state.
	State  string
	Values map[string]string
}

// Check reads the target and judges it. For a list, it reads every page.
func (p Probe) Check(ctx context.Context) (Result, wait.Verdict) {
	if p.Target.meanings != nil {
		return p.checkMeanings(ctx)
	}
	result, verdict, _ := p.check(ctx)
	return result, verdict
}

// checkMeanings judges the first meaning of an ambiguous id that exists.
func (p Probe) checkMeanings(ctx context.Context) (Result, wait.Verdict) {
	var (
		paths    []string
		refusals []wait.Verdict
	)
	for _, meaning := range p.Target.meanings {
		p.Target = meaning
		result, verdict, err := p.check(ctx)
		if !gcp.IsClientError(err) {
			return result, verdict
		}
		paths = append(paths, "/"+meaning.Path())
		refusals = append(refusals, verdict)
	}
	// A wrong meaning is denied or invalid, so a 404 is the better explanation.
	verdict := refusals[0]
	if i := slices.IndexFunc(refusals, func(v wait.Verdict) bool { return v.Has(wait.NotFound) }); i >= 0 {
		verdict = refusals[i]
	}
	return Result{}, verdict.Detailf("%s", wait.All(refusals...).Reason).
		Hintf("The id was tried as %s. To name only one of these, write its path.", strings.Join(paths, " and as "))
}

// check also returns the error of the read.
func (p Probe) check(ctx context.Context) (Result, wait.Verdict, error) {
	object, pages, err := readPages(ctx, p.Client, p.call(), p.needsEveryLocation())
	var (
		result  Result
		verdict wait.Verdict
	)
	if err != nil {
		verdict = p.Target.judgeError(err)
	} else {
		result.Values, verdict = p.Rule.Judge(ctx, expr.ObjectInput(object), func() (builtIn wait.Verdict) {
			result.State, builtIn = p.Target.Judge(object)
			return builtIn
		})
		verdict.Identity = cmp.Or(textAt(object, "uid"), textAt(object, "createTime"), textAt(object, "creationTimestamp"))
	}
	verdict.Pacing.MinInterval = time.Duration(pages) * ReadInterval
	return result, verdict, err
}

// needsEveryLocation is false for a fleet feature under the built-in rule, which does not read the clusters' states.
func (p Probe) needsEveryLocation() bool {
	isFeature := p.Target.API == "gkehub" && p.Target.kind.pattern == "projects/*/locations/*/features/*"
	hasExpression := p.Rule.ReadyWhen != nil || p.Rule.FailedWhen != nil || len(p.Rule.Outputs) > 0
	return !isFeature || hasExpression
}

func (p Probe) call() gcp.Call {
	call := gcp.Call{Service: gcp.API(p.Target.API).WithHost(p.Target.Subdomain), Path: p.Target.Path(), Query: p.Query, What: p.Target.What()}
	if p.Target.queryProject != "" {
		call.Query = url.Values{"projectId": {p.Target.queryProject}}
		maps.Copy(call.Query, p.Query)
	}
	// Some names have "-" or "_" in place of a project, and neither can be the quota project.
	if project := cmp.Or(p.Target.idAfter("projects"), call.Query.Get("projectId")); resourcename.CheckProject(project) == nil {
		call.Project = project
	}
	return call
}

// CheckTimeout is the time limit of one check. A list may have many pages; zero means the usual limit.
func (p Probe) CheckTimeout() time.Duration {
	if p.Target.kind.list {
		return 2 * time.Minute
	}
	return 0
}

// CheckRule rejects a list without ready_when. Lists have no built-in rule, so the gate would always time out.
func (p Probe) CheckRule() error {
	if p.Target.kind.list && p.Rule.ReadyWhen == nil {
		return errors.New("name is a list, for which there is no built-in rule: set ready_when, or add a resource's id to name. " +
			"Google leaves out an empty list, so test that the field exists, as in has(object.items) && size(object.items) >= 3")
	}
	return nil
}

// CheckFields rejects a "fields" query parameter that could remove the state, or the signs that a list is incomplete.
func (p Probe) CheckFields() error {
	fields := p.Query.Get("fields")
	switch {
	case fields == "":
		return nil
	case p.Rule.ReadyWhen == nil:
		return errors.New("the parameter fields could hide the state from the built-in rules: leave it out, or set ready_when")
	case p.Target.kind.list:
		return errors.New("the parameter fields could hide nextPageToken, or that Google could not read part of the list: leave it out")
	default:
		return nil
	}
}

// What names the target in a message.
func (t Target) What() string { return fmt.Sprintf("Google resource %q", t.String()) }

// judgeError returns the verdict for a failed read. For a 404, it distinguishes a resource that does not exist yet
// from a wrong URL.
func (t Target) judgeError(err error) wait.Verdict {
	verdict := wait.VerdictOf(err)
	response, ok := errors.AsType[*gcp.Error](err)
	if !ok || response.Code != http.StatusNotFound {
		return verdict
	}
	problem, advice := t.diagnoseURL()
	// For a path that no method has, Google answers with an HTML page or with this message.
	noMethod := !response.FromAPI || strings.HasPrefix(response.Message, "Method not found")
	switch {
	case noMethod && problem != "":
		return wait.Failedf("the URL is wrong: %s, and Google has no method at /%s", problem, t.Path()).Hintf("%s", advice)
	case noMethod:
		return wait.Pendingf("the server has no method at /%s, so the URL or the endpoint is wrong", t.Path()).Because(wait.NeedsFix).
			Hintf("Check service, api_version, any custom endpoint and any proxy.")
	case problem != "":
		// Stay pending, because the API may be newer than the table, and the resource may still be created.
		return wait.Pendingf("Google answered 404, and the URL may be wrong: %s", problem).Because(wait.NotFound).Hintf("%s", advice)
	default:
		return wait.Pendingf("it was not found").Because(wait.NotFound).
			Hintf("%s was asked for /%s: check service and each part of name.", t.Subdomain, t.Path())
	}
}

// diagnoseURL looks the URL up in the table. It returns the part that is unknown and advice, or two empty strings.
func (t Target) diagnoseURL() (problem, advice string) {
	kinds := kindsOf(t.API, t.name)
	if kinds != nil {
		var versions []string
		for _, k := range kinds {
			for _, prefix := range k.prefixes {
				versions = append(versions, path.Base(prefix))
			}
		}
		if slices.Contains(versions, t.version()) {
			return "", ""
		}
		return fmt.Sprintf("%s is not a known version of %s for this collection", t.version(), t.API),
			fmt.Sprintf("Set api_version to one of %s.", strings.Join(versions, ", "))
	}

	advice = "Check service, api_version and the collections in name. If name is a Terraform id, write the path from the API's reference instead."
	if others := apisMatching(t.name); others != nil {
		advice = "Check service. These APIs have such a name: " + formatAPIs(others) + "."
	}
	if patterns := patternsOf(t.API, t.collection()); patterns != nil {
		advice = fmt.Sprintf("In %s, such a name looks like %s. %s", t.API, wait.SomeOf(patterns, 3), advice)
	}
	if section(t.API) == "" {
		return fmt.Sprintf("%s is not a known service", t.API), advice
	}
	return fmt.Sprintf("service %s has no known collection that fits this name", t.API), advice
}
