package status

import (
	"strings"

	"terraform-provider-readiness/internal/wait"
)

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
	group, kind string
	// generation is the one that the status must describe.
	generation   int64
	spec, status fields
}

func newObject(content fields) object {
	group, _, grouped := strings.Cut(content.text("apiVersion"), "/")
	if !grouped {
		group = ""
	}
	o := object{
		fields:     content,
		group:      group,
		kind:       content.text("kind"),
		generation: content.count("metadata", "generation"),
		spec:       content.child("spec"),
		status:     content.child("status"),
	}
	if wasSuspendedWhenReady(o) {
		o.generation--
	}
	return o
}

func (o object) conditions() conditions { return conditionsOf(o.status) }

func (o object) reference() Reference {
	return Reference{Group: o.group, Kind: o.kind, Namespace: o.text("metadata", "namespace"), Name: o.text("metadata", "name")}
}

func (o object) isSecret() bool { return o.group == "" && o.kind == "Secret" }

func (o object) builtIn(schema Schema) wait.Verdict {
	if rule := ruleFor(o); rule != nil {
		return rule(o)
	}
	return o.withoutRule(schema)
}

func (o object) withoutRule(schema Schema) wait.Verdict {
	switch {
	case schema == SchemaWithGenerationOnly && holdsOnlyGenerations(o.status):
		return seenByController(o)
	case len(o.status) > 0:
		return byConvention(o)
	case schema == SchemaWithEmptyStatus, schema == SchemaWithoutStatus && !o.has("status"):
		return exists(o)
	case schema == SchemaUnknown:
		return wait.Pendingf(`it has no status, and its kind may be expected to have one; if it never does, set ready_when = "true"`).Because(wait.NoRule)
	default:
		return noStatus()
	}
}

// seenByController is for kinds whose controller reports only the generation that it has handled.
func seenByController(o object) wait.Verdict {
	if observed, _ := o.observedGeneration(); observed <= 0 {
		return noStatus()
	}
	return wait.Readyf("its controller has handled its spec")
}

func noStatus() wait.Verdict {
	return wait.Pendingf("it has no status yet").
		Hintf(`Check that its controller is running and watches this object. If it never writes a status, set ready_when = "true".`).Because(wait.NoRule)
}

func exists(object) wait.Verdict { return wait.Verdict{State: wait.Ready, Reason: "it exists"} }
