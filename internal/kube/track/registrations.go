package track

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/kube"
)

// pollsAfterNewKind is how many updates poll after a CRD changes, because discovery lists a new kind only a
// moment later.
const pollsAfterNewKind = 4

// registrations watches for the CRDs and APIServices that would make the server serve a kind.
type registrations struct {
	notifiers []*Notifier
	pollsLeft int
}

// newRegistrations is for some API groups. CRDs and APIServices are named as in widgets.example.com or
// v1.example.com, so the group follows the first dot.
func newRegistrations(client *kube.Client, groups map[string]bool, wake func()) *registrations {
	wants := func(object *unstructured.Unstructured) bool {
		_, group, _ := strings.Cut(object.GetName(), ".")
		return group != "" && groups[group]
	}
	return &registrations{notifiers: []*Notifier{
		NewNotifier(client, kube.Definitions, kube.Selection{}, wants, wake),
		NewNotifier(client, kube.APIServices, kube.Selection{}, wants, wake),
	}}
}

// watch keeps the watches open. It returns false if discovery has to be polled all the same.
func (r *registrations) watch(ctx context.Context) bool {
	r.pollsLeft = max(r.pollsLeft-1, 0)
	allOpen := true
	for _, n := range r.notifiers {
		if n.Changed() {
			r.pollsLeft = pollsAfterNewKind
		}
		_ = n.Open(ctx, "") // Without it, discovery is polled.
		allOpen = allOpen && n.IsOpen()
	}
	return allOpen && r.pollsLeft == 0
}

func (r *registrations) close() {
	for _, n := range r.notifiers {
		n.Close()
	}
}
