package status

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"terraform-provider-readiness/internal/wait"
)

const externalSecretsGroup = "external-secrets.io"

// syncedGeneration stands in for the observedGeneration that the group's kinds lack.
func syncedGeneration(o object) (int64, bool) {
	synced, ok := lastSyncedGeneration(o)
	if ok && syncsOnce(o) {
		return o.generation, true
	}
	return synced, ok
}

// lastSyncedGeneration reads the first part of status.syncedResourceVersion of an ExternalSecret or a PushSecret.
func lastSyncedGeneration(o object) (int64, bool) {
	prefix, _, found := strings.Cut(o.status.text("syncedResourceVersion"), "-")
	if !found || o.group != externalSecretsGroup {
		return 0, false
	}
	generation, err := strconv.ParseInt(prefix, 10, 64)
	return generation, err == nil
}

// syncsOnce reports whether an ExternalSecret is configured to ignore later changes of its spec.
func syncsOnce(o object) bool {
	switch policy := o.spec.text("refreshPolicy"); {
	case o.kind != "ExternalSecret", policy == "OnChange":
		return false
	case policy == "CreatedOnce":
		return true
	default:
		interval, err := time.ParseDuration(o.spec.text("refreshInterval"))
		return err == nil && interval <= 0
	}
}

// withChildren returns the rule for a kind that copies a spec into an object in each of several namespaces.
// Its own Ready condition says only that those objects were created.
func withChildren(kind, nameField, specField string) relatedRule {
	return func(o object, own wait.Verdict, others *related) wait.Verdict {
		namespaces := o.status.list("provisionedNamespaces")
		if own.State != wait.Ready || len(namespaces) == 0 {
			return own
		}
		ref := Reference{Group: o.group, Kind: kind, Name: cmp.Or(o.spec.text(nameField), o.text("metadata", "name"))}
		return others.judge(ref, own, func(found []object) wait.Verdict {
			children := make(map[string]object, len(found))
			for _, child := range found {
				children[child.text("metadata", "namespace")] = child
			}
			for _, namespace := range namespaces {
				ref.Namespace = scalarText(namespace)
				child, exists := children[ref.Namespace]
				if !exists {
					return wait.Pendingf("%s does not exist yet", ref)
				}
				if !isCopiedTo(o.spec[specField], map[string]any(child.spec)) {
					return wait.Pendingf("%s does not have the new spec yet", ref)
				}
				if verdict := Judge(child.fields, SchemaWithStatus); verdict.State != wait.Ready {
					return withPrefix(ref.String(), verdict)
				}
			}
			return own
		})
	}
}

// isCopiedTo reports whether got has every value of want. A controller that copies a spec drops empty fields
// and rewrites durations, and the server adds defaults.
func isCopiedTo(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for name, field := range want {
			if !isCopiedTo(field, got[name]) {
				return false
			}
		}
		return true
	case []any:
		got, _ := got.([]any)
		if len(got) != len(want) {
			return false
		}
		for i := range want {
			if !isCopiedTo(want[i], got[i]) {
				return false
			}
		}
		return true
	case nil:
		return true
	default:
		wanted := scalarText(want)
		if got == nil {
			return wanted == "" || wanted == "false" || wanted == "0"
		}
		duration, err := time.ParseDuration(wanted)
		return wanted == scalarText(got) || err == nil && duration.String() == scalarText(got)
	}
}
