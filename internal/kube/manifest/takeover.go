package manifest

import (
	"maps"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// deployTools start the field manager names of programs that deploy or edit objects for people. What one of
// these wrote is another release or a manual edit, and never a controller's doing.
var deployTools = []string{
	"kubectl", "helm", "terraform", "hashicorp", "opentofu", "pulumi", "kustomize-controller", "argocd-controller",
	"argocd-application-controller", "configsync.gke.io", "before-first-apply",
}

// manager is a writer of an object, as metadata.managedFields names it.
type manager struct {
	name string
	// scales is true for what it wrote through the scale subresource.
	scales bool
}

func (m manager) isDeployTool() bool {
	name := strings.ToLower(m.name)
	return slices.ContainsFunc(deployTools, func(tool string) bool { return strings.HasPrefix(name, tool) })
}

// share is what one manager owns at and below a place in an object, in the FieldsV1 format.
type share struct {
	manager
	fields map[string]any
}

// withoutTakenOver returns want with null, which matches anything, in place of the fields that only controllers
// own. The manager that owns most of want's fields is taken to be the one that applies the manifest.
func withoutTakenOver(want, live map[string]any) map[string]any {
	shares := sharesOf(live)
	owned := map[manager]int{}
	most := 0
	rewriteOwned(want, live, "", shares, func(_ string, value any, owners []share) any {
		for _, owner := range owners {
			if !owner.scales {
				owned[owner.manager]++
				most = max(most, owned[owner.manager])
			}
		}
		return value
	})
	deploys := func(owner share) bool {
		return !owner.scales && (owned[owner.manager] == most || owner.isDeployTool())
	}
	return asMap(rewriteOwned(want, live, "", shares, func(name string, value any, owners []share) any {
		// Another image is another release, whoever wrote it.
		if name == "image" || slices.ContainsFunc(owners, deploys) {
			return value
		}
		return nil
	}))
}

func sharesOf(live map[string]any) []share {
	entries, _ := asMap(live["metadata"])["managedFields"].([]any)
	var shares []share
	for _, entry := range entries {
		entry := asMap(entry)
		writer := manager{name: scalarText(entry["manager"]), scales: entry["subresource"] == "scale"}
		if fields := asMap(entry["fieldsV1"]); len(fields) > 0 {
			shares = append(shares, share{writer, fields})
		}
	}
	return shares
}

// rewriteOwned returns a copy of want in which each value that is owned as a whole is replaced by what rewrite
// returns. Those are the scalars, and the lists and mappings that their schema calls atomic.
func rewriteOwned(want, live any, name string, shares []share, rewrite func(name string, value any, owners []share) any) any {
	if len(shares) == 0 || want == nil || live == nil {
		return want
	}
	if !slices.ContainsFunc(shares, func(s share) bool { return len(s.fields) > 0 }) {
		// To own an empty mapping says nothing about the fields that the manifest puts in it.
		if fields, ok := live.(map[string]any); ok && len(fields) == 0 {
			return want
		}
		return rewrite(name, want, shares)
	}
	switch want := want.(type) {
	case map[string]any:
		copied := maps.Clone(want)
		for key, value := range want {
			copied[key] = rewriteOwned(value, asMap(live)[key], key, sharesAt(shares, "f:"+key), rewrite)
		}
		return copied
	case []any:
		liveItems, _ := live.([]any)
		copied := slices.Clone(want)
		for step, key := range itemKeys(shares) {
			wantAt := slices.IndexFunc(want, key.selects)
			liveAt := slices.IndexFunc(liveItems, key.selects)
			if wantAt >= 0 && liveAt >= 0 {
				copied[wantAt] = rewriteOwned(want[wantAt], liveItems[liveAt], name, sharesAt(shares, step), rewrite)
			}
		}
		return copied
	default:
		return want
	}
}

func sharesAt(shares []share, step string) []share {
	var below []share
	for _, s := range shares {
		if fields, ok := s.fields[step].(map[string]any); ok {
			below = append(below, share{s.manager, fields})
		}
	}
	return below
}

// keyFields are the fields that identify one item of a list, with their values.
type keyFields map[string]any

// itemKeys decodes the steps into a list's items, which look like k:{"name":"web"}.
func itemKeys(shares []share) map[string]keyFields {
	keys := map[string]keyFields{}
	for _, s := range shares {
		for step := range s.fields {
			var key map[string]any
			if text, ok := strings.CutPrefix(step, "k:"); ok && kjson.Unmarshal([]byte(text), &key) == nil {
				keys[step] = key
			}
		}
	}
	return keys
}

// selects reports whether item has this key. A manifest may leave out a part that has a default, such as
// a port's protocol.
func (k keyFields) selects(item any) bool {
	for name, value := range k {
		given := itemKey(item, name)
		isDefault := given == "" && slices.Contains(defaults[name], scalarText(value))
		if given != scalarText(value) && !isDefault {
			return false
		}
	}
	return true
}

// withoutContainerResources returns a copy of value in which no container has requests or limits.
func withoutContainerResources(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, field := range value {
			if _, isList := field.([]any); isList && (key == "containers" || key == "initContainers") {
				copied[key] = without(field, ".resources")
			} else {
				copied[key] = withoutContainerResources(field)
			}
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = withoutContainerResources(item)
		}
		return copied
	default:
		return value
	}
}
