package workload

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/wait"
)

var events = kube.BuiltIn("v1", "Event", "events", true)

// eventNoise matches what differs between Events about one problem, such as the generated name of
// each Pod that a quota refuses.
var eventNoise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(combined from similar events\): |pods "[^"]*" | in pod \S+`)
})

// involved is the object that an Event is about.
type involved struct{ kind, name, uid string }

func (i involved) isOneOf(claims []string) bool {
	return i.kind == ClaimKind && slices.Contains(claims, i.name)
}

// warning is a warning Event.
type warning struct {
	about involved
	// at is when it last happened, or zero.
	at              time.Time
	reason, message string
	// key is equal for Events about the same problem.
	key  string
	line string
}

func warningOf(event *unstructured.Unstructured, namespace string) warning {
	field := func(path ...string) string { return kube.StringAt(event.Object, path...) }
	about := involved{kind: field("involvedObject", "kind"), name: field("involvedObject", "name"), uid: field("involvedObject", "uid")}
	text := strings.TrimSuffix(field("reason")+": "+field("message"), ": ")
	at, _ := time.Parse(time.RFC3339, cmp.Or(field("series", "lastObservedTime"), field("lastTimestamp"), field("eventTime"), field("metadata", "creationTimestamp")))
	return warning{
		about:   about,
		at:      at,
		reason:  field("reason"),
		message: wait.OneLine(cmp.Or(field("message"), text)),
		key:     eventNoise().ReplaceAllString(text, ""),
		line:    "Warning Event for " + kube.Describe(about.kind, namespace, about.name) + ": " + wait.OneLine(text),
	}
}

// repeats reports whether text already says what the Event does. It compares the part of the Event's
// message after the last colon, which is the root cause.
func (w warning) repeats(text string) bool {
	root := w.message[strings.LastIndex(w.message, ": ")+1:]
	// The kubelet's BackOff and "Error: ..." Events only restate a container's status.
	restatesStatus := w.reason == "BackOff" || (w.reason == "Failed" && strings.HasPrefix(w.message, "Error: "))
	return strings.Contains(text, strings.TrimSpace(root)) || (restatesStatus && strings.Contains(text, "container "))
}

// listWarnings returns the wanted warning Events about objects in a namespace, newest first.
func listWarnings(ctx context.Context, client *kube.Client, namespace string, wanted func(warning) bool) ([]warning, error) {
	var warnings []warning
	selection := kube.Selection{Namespace: cmp.Or(namespace, kube.DefaultNamespace), Fields: "type=Warning"}
	_, err := client.List(ctx, events, selection, func(event *unstructured.Unstructured) bool {
		if w := warningOf(event, namespace); wanted(w) {
			warnings = append(warnings, w)
		}
		return true
	})
	slices.SortStableFunc(warnings, func(a, b warning) int { return b.at.Compare(a.at) })
	return warnings, err
}
