package status

import (
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// Schema says whether a custom kind has a status at all.
type Schema int

const (
	// SchemaUnknown means that the CRD was not needed, or could not be read.
	SchemaUnknown Schema = iota
	// SchemaWithStatus means that a controller is expected to write a status.
	SchemaWithStatus
	// SchemaWithoutStatus means that the kind is plain data, and ready when it exists.
	SchemaWithoutStatus
)

// SchemaOf reads a CustomResourceDefinition for one of its versions, such as "v1".
func SchemaOf(crd map[string]any, version string) Schema {
	for served := range fields(crd).each("spec", "versions") {
		if served.text("name") != version {
			continue
		}
		if served.has("subresources", "status") || served.has("schema", "openAPIV3Schema", "properties", "status") {
			return SchemaWithStatus
		}
		return SchemaWithoutStatus
	}
	return SchemaUnknown
}

// NeedsSchema reports whether Judge's verdict for this object depends on its Schema.
func NeedsSchema(content map[string]any) bool {
	o := newObject(content)
	return len(o.status) == 0 && ruleFor(o) == nil
}

// Judge gives the built-in rules' verdict: Ready, Pending or Failed.
func Judge(content map[string]any, schema Schema) wait.Verdict {
	o := newObject(content)
	return o.unlessDeletedOrStale(func() wait.Verdict { return o.builtIn(schema) })
}

// JudgeByConvention is Judge without the rules for particular kinds. It measures how well the
// conventions work for a kind that has no rule.
func JudgeByConvention(content map[string]any) wait.Verdict {
	o := newObject(content)
	return o.unlessDeletedOrStale(func() wait.Verdict { return o.withoutRule(SchemaUnknown) })
}

// object is an object's content with the parts that most rules read.
type object struct {
	fields
	group, kind  string
	generation   int64
	spec, status fields
}

func newObject(content fields) object {
	group, _, grouped := strings.Cut(content.text("apiVersion"), "/")
	if !grouped {
		group = ""
	}
	return object{
		fields:     content,
		group:      group,
		kind:       content.text("kind"),
		generation: content.count("metadata", "generation"),
		spec:       content.child("spec"),
		status:     content.child("status"),
	}
}

func (o object) conditions() conditions { return conditionsOf(o.status) }

func (o object) isSecret() bool { return o.group == "" && o.kind == "Secret" }

func (o object) builtIn(schema Schema) wait.Verdict {
	if rule := ruleFor(o); rule != nil {
		return rule(o)
	}
	return o.withoutRule(schema)
}

func (o object) withoutRule(schema Schema) wait.Verdict {
	switch {
	case len(o.status) > 0:
		return byConvention(o)
	case schema == SchemaWithoutStatus && !o.has("status"):
		return exists(o)
	case schema == SchemaUnknown:
		return wait.Pendingf(`it has no status, and its kind may be expected to have one; if it never does, set ready_when = "true"`).Because(wait.NoRule)
	default:
		return noStatus()
	}
}

func noStatus() wait.Verdict {
	return wait.Pendingf("it has no status yet").
		Hintf(`Check that its controller is running and watches this object. If it never writes a status, set ready_when = "true".`).Because(wait.NoRule)
}

func exists(object) wait.Verdict { return wait.Verdict{State: wait.Ready, Reason: "it exists"} }
