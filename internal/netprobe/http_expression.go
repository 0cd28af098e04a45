package netprobe

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// HTTPScope has the variables that expressions on a response may use.
var HTTPScope = expr.NewScope(`json.status == "UP"`, map[string]expr.Type{
	"status": expr.Int, "headers": expr.StringMap, "body": expr.String, "json": expr.JSON,
})

// ReadsBody reports whether judging a response takes its body.
func (h *HTTP) ReadsBody() bool { return h.BodyRegex != nil || h.expressionsReadBody() }

func (h *HTTP) expressionsReadBody() bool { return h.Rule.Reads("body") || h.Rule.Reads("json") }

// readsErrorBody reports whether the body is needed even if the status is not an accepted one.
func (h *HTTP) readsErrorBody() bool {
	return h.Rule.FailedWhen.Reads("body") || h.Rule.FailedWhen.Reads("json") || h.Rule.ReadyWhen.Reads("json")
}

// judge applies failed_when to any response, since a server reports a fatal error with an error
// status. The status, body_regex, ready_when and the outputs follow, in that order.
func (h *HTTP) judge(ctx context.Context, at hop, got reply) (map[string]string, wait.Verdict) {
	in := got.variables(h.Rule.Reads("json"))
	verdict := h.judgeStatusAndRegex(at, got)
	if verdict.State == wait.Ready {
		verdict = h.requireReadableBody(verdict, got, in)
	}
	// An error page need not have the fields and types that the expressions expect, so an expression
	// that cannot be evaluated on it is no failure.
	if verdict.State != wait.Ready && (h.Rule.FailedWhen == nil || h.Rule.FailedWhen.Ready(ctx, in).State != wait.Ready) {
		return nil, h.withReadyWhenFields(verdict, got.status, in)
	}
	values, judged := h.Rule.Judge(ctx, in, func() wait.Verdict { return verdict })
	if judged.Reason != verdict.Reason {
		judged.Reason = statusText(got.status) + ": " + judged.Reason
	}
	return values, judged
}

// withReadyWhenFields adds the JSON fields that ready_when names to a verdict on the status.
// Many health endpoints answer 503 with a body that says what is down.
func (h *HTTP) withReadyWhenFields(verdict wait.Verdict, status int, in expr.Input) wait.Verdict {
	if _, isJSON := in.Variables["json"]; isJSON && !h.accepts(status) && h.Rule.ReadyWhen.Reads("json") {
		return h.Rule.ReadyWhen.WithValues(verdict, in)
	}
	return verdict
}

// requireReadableBody returns ready, unless an expression needs a body that it cannot be given.
func (h *HTTP) requireReadableBody(ready wait.Verdict, got reply, in expr.Input) wait.Verdict {
	_, isJSON := in.Variables["json"]
	switch status := statusText(got.status); {
	case !h.expressionsReadBody():
		return ready
	case got.truncated:
		return wait.Failedf("%s, but the body is longer than the limit of %d MiB", status, maxBodyBytes>>20).Hintf(smallerPageHint)
	case got.encoded:
		return unknownEncoding(status)
	case h.Rule.Reads("json") && !isJSON:
		return wait.Pendingf("%s, but the body is not JSON", status).
			Detailf("The body has %d bytes, and its Content-Type is %q.", len(got.body), wait.OneLine(got.header.Get("Content-Type"))).
			Hintf("A load balancer or login page may be answering in place of the service. If the answer is meant to be text, use body in place of json.")
	default:
		return ready
	}
}

// variables returns the values that expressions see. It leaves out a body that is incomplete or still compressed, and JSON that does not parse.
func (r reply) variables(withJSON bool) expr.Input {
	headers := map[string]string{}
	for name, values := range r.header {
		// Names are case-insensitive, and people write them in both of these ways.
		headers[name] = strings.Join(values, ", ")
		headers[strings.ToLower(name)] = headers[name]
	}
	variables := map[string]any{"status": int64(r.status), "headers": headers}
	if !r.truncated && !r.encoded {
		body := strings.ToValidUTF8(input.Text(r.body), "\uFFFD")
		variables["body"] = body
		// This decoder keeps integers exact, where the standard one makes them floats.
		var decoded any
		if withJSON && json.Unmarshal([]byte(body), &decoded) == nil {
			variables["json"] = decoded
		}
	}
	return expr.Input{Variables: variables}
}
