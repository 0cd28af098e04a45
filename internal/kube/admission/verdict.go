package admission

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// The API server names who refused only in its message. The patterns are anchored, so
// that text in one webhook's message is not mistaken for another's denial.
var (
	webhookDenial  = input.LazyRegexp(`(?s)^admission webhook "([^"]+)" denied the request:? ?(.*)$`)
	policyDenial   = input.LazyRegexp(`(?s)^\S+ (?:"[^"]*" )?is forbidden: ValidatingAdmissionPolicy '([^']+)'(?: with binding '[^']+')? denied request: (.*)$`)
	webhookFailure = input.LazyRegexp(`(?s)^Internal error occurred: failed calling webhook "([^"]+)": (?:failed to call webhook: )?(?:Post "[^"]*": )?(.*)$`)
	// policyError is a policy that refuses everything because it cannot be evaluated.
	policyError = input.LazyRegexp(`(?s)^(?:failed to configure (?:binding|policy)|compilation error|expression '.*' resulted in error)`)
	// generatedSuffix is what the server adds to a generateName.
	generatedSuffix = `[bcdfghjklmnpqrstvwxz2456789]{5}`
)

const selectorHint = "check its namespaceSelector, objectSelector, rules and matchConditions against the sample and its namespace."

func (a Admission) judge(ctx context.Context, r dryRun) wait.Verdict {
	switch {
	case r.err != nil && r.operation == "":
		return wait.VerdictOf(r.err)
	case r.err != nil:
		return a.judgeRejection(r)
	case a.DeniedBy != "":
		return wait.Pendingf("%s is accepted, not refused by %q", r, a.DeniedBy).
			Hintf("It may not be registered or bound yet, be down with failurePolicy Ignore, or only warn. Otherwise " + selectorHint)
	case a.ReadyWhen == nil:
		return wait.Readyf("%s is admitted", r)
	}
	verdict := a.ReadyWhen.Ready(ctx, status.Input(r.admitted.Object))
	switch verdict.State {
	case wait.Ready:
		return wait.Readyf("%s is admitted, and ready_when holds", r)
	case wait.Failed:
		return verdict
	default:
		return wait.Pendingf("%s is accepted but not mutated as expected: %s", r, verdict.Reason).Detailf("%s", verdict.Detail).
			Hintf("The webhook may not be registered yet, or be down with failurePolicy Ignore. Otherwise " + selectorHint)
	}
}

// judgeRejection judges a dry run that the server refused. An unexpected refusal is Pending, because it
// may be about an object that does not exist yet, or from a webhook whose caches are still empty.
func (a Admission) judgeRejection(r dryRun) wait.Verdict {
	response := kube.StatusOf(r.err)
	if parts := webhookFailure().FindStringSubmatch(response.Message); parts != nil {
		return r.judgeCallFailure(parts[1], parts[2])
	}
	what, parts := "webhook", webhookDenial().FindStringSubmatch(response.Message)
	if parts == nil {
		what, parts = "policy", policyDenial().FindStringSubmatch(response.Message)
	}
	switch {
	case parts == nil:
		return r.judgeServerRejection(response)
	case what == "policy" && policyError().MatchString(parts[2]):
		return wait.Pendingf("policy %q cannot be evaluated for %s: %s", parts[1], r, r.quote(parts[2])).
			Hintf("Check the policy's expressions, and that its parameters exist.")
	case parts[1] == a.DeniedBy:
		return wait.Readyf("%s is refused by %s %q", r, what, parts[1])
	case a.DeniedBy != "":
		return wait.Pendingf("%s is refused by %s %q, not by %q: %s", r, what, parts[1], a.DeniedBy, r.quote(parts[2])).
			Hintf("Use a sample that only %q objects to. If that other name is the one meant, put it in denied_by.", a.DeniedBy)
	default:
		return wait.Pendingf("%s %q answers but rejects the sample %s: %s", what, parts[1], r, r.quote(parts[2])).
			Hintf("The %s works. Give it a sample that it accepts, or set denied_by = %q if a refusal is the proof you want.", what, parts[1])
	}
}

// callFailures lists why an API server cannot call a webhook, and what to try.
var callFailures = []struct{ text, hint string }{
	{"connection refused", "Nothing listens behind its Service yet. A Pod can be Ready before its webhook serves; check the Pod's logs and the Service's targetPort."},
	{"no endpoints available", "No Pod behind its Service is Ready. Check those Pods."},
	{"x509", "This is the API server's trust in the webhook, not Terraform's in the cluster. It ends once the configuration's caBundle is injected; check whatever injects it."},
	{"not found", "Its Service does not exist. If the webhook was uninstalled, delete the configuration that it left behind."},
	{"deadline exceeded", firewallHint},
	{"timeout", firewallHint},
	{"Timeout", firewallHint},
}

const firewallHint = "The control plane may have no route to the webhook's Pod. On a private GKE cluster, a firewall rule must open the Pod's port to the control plane unless it is 443 or 10250."

func (r dryRun) judgeCallFailure(name, cause string) wait.Verdict {
	text, hint := r.quote(cause), "Check the webhook's Pods and their logs."
	for _, failure := range callFailures {
		if strings.Contains(cause, failure.text) {
			if hint = failure.hint; r.sample.IsSecret() {
				text = failure.text
			}
			break
		}
	}
	return wait.Pendingf("failed calling webhook %q: %s", name, text).Hintf("%s", hint)
}

func (r dryRun) judgeServerRejection(response metav1.Status) wait.Verdict {
	switch code := response.Code; {
	case code == 0, code == http.StatusUnauthorized, code == http.StatusTooManyRequests:
		return wait.VerdictOf(r.err)
	case code == http.StatusForbidden && strings.Contains(response.Message, `is forbidden: User "`):
		verdict := wait.VerdictOf(r.err)
		verdict.Hint += " A dry run needs the same permission as the real request."
		return verdict
	case code == http.StatusNotFound && response.Details != nil && response.Details.Kind == "namespaces":
		return wait.Pendingf("namespace %q does not exist", r.namespace).
			Hintf("A dry run creates nothing, not even a Namespace among the samples. Use a namespace that exists.")
	case code >= http.StatusInternalServerError, code == http.StatusNotFound, code == http.StatusConflict:
		return wait.Pendingf("the dry run of %s gets %d: %s", r, code, r.quote(response.Message))
	}
	verdict := wait.Pendingf("the API server itself rejects the sample %s: %s", r, r.quote(response.Message)).
		Hintf("Correct the sample, unless it refers to something that will be created later.")
	if response.Details != nil && r.sample.IsSecret() {
		for _, cause := range response.Details.Causes {
			verdict.Reason += "; see " + wait.OneLine(cause.Field)
		}
	}
	// A sample that cannot even be decoded stays invalid, unless its CRD is updated.
	if response.Code == http.StatusBadRequest && !strings.Contains(r.resource.Group, ".") {
		verdict.State = wait.Failed
	}
	return verdict
}

var (
	// currentTime matches the time in a certificate error.
	currentTime = input.LazyRegexp(`current time \S+ `)
	// connectionDetails matches socket addresses and stream numbers, which differ for each call.
	connectionDetails = input.LazyRegexp(`(read|write) tcp \S+->\S+ |stream ID \d+; |LastStreamID=\d+, `)
)

// quote makes a message about the sample suitable for a reason, and the same in every check.
func (r dryRun) quote(message string) string {
	if r.sample.IsSecret() {
		return "(the message is withheld, because it may quote the Secret)"
	}
	if prefix := r.sample.GenerateName; r.sample.Name == "" {
		// The server cuts a long prefix to leave room for its suffix.
		prefix = strings.ToValidUTF8(prefix[:min(len(prefix), 58)], "")
		message = regexp.MustCompile(regexp.QuoteMeta(prefix)+generatedSuffix).ReplaceAllLiteralString(message, prefix+"*")
	}
	return wait.OneLine(currentTime().ReplaceAllString(connectionDetails().ReplaceAllString(message, ""), "the time "))
}
