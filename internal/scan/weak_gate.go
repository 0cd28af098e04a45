package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

// gateTargets says, for each gate, which resources make its target, and which argument of the gate can name them.
var gateTargets = map[string]struct {
	makes    func(*node) bool
	argument string
}{
	"readiness_gke_cluster":     {isGKE, "cluster"},
	"readiness_sql_instance":    {isSQL, "instance"},
	"readiness_helm_release":    {isRelease, "name"},
	"readiness_kube_object":     {hasStatus, "name"},
	"readiness_backend_service": {isBackendService, "backend_service"},
	"readiness_network_peering": {isConnection, "network"},
	"readiness_google_access":   {isProjectService, "services"},
	"readiness_kube_admission":  {isRelease, ""},
	"readiness_kube_endpoint":   {isOfCluster, ""},
}

// weakGates finds gates that can pass although their target does not work, or that hold nothing back.
func weakGates(r root) (found []advice) {
	for _, n := range r.Nodes {
		a := advice{at: n, resources: []*node{n}}
		if n.Kind == "resource" {
			a.checkActions()
		}
		if isGate(n) && !isDestroyGate(n) {
			earlier := before(n)
			a.checkRevision(earlier)
			a.checkTriggers(earlier)
			a.checkExpectation()
			a.checkOrder(r, earlier)
			a.checkDependents(earlier)
		}
		if a.message = strings.TrimSpace(a.message); a.message != "" {
			found = append(found, a)
		}
	}
	return found
}

func (a *advice) checkActions() {
	for _, trigger := range a.at.All("lifecycle", "action_trigger") {
		if strings.Contains(trigger.Get("events").Text(), "after_create") && strings.Contains(trigger.Get("actions").Text(), "action.readiness_") {
			a.message += "With after_create the resource is saved before its gate has passed, and the next apply does not run a failed action again. " +
				"Use the gate as a resource, or put the action on before_create of what needs the target. "
			return
		}
	}
}

// addArgument sets an argument of an existing gate to what a function writes, if it can be written.
func (a *advice) addArgument(name string, value func(*gate) string) {
	g := newGate("", a.at)
	if a.at.Repetition() != "" {
		g.repeats = a.at
	}
	text := value(g)
	if text == "" || g.repeats != nil && g.repeats != a.at || a.at.Get(name).IsWritten() {
		return
	}
	a.message += "Add " + name + " = " + text + ". "
	a.updates = true
	a.needsReview("the plan replaces the gate")
	a.write = func(w *writer) { w.addInside(a.at.Get(), name+" = "+text) }
}

func (a *advice) checkRevision(earlier []*node) {
	n := a.at
	if kindOf(n) != "readiness_helm_release" || n.Get("revision").IsSet() || n.Get("triggers").IsSet() {
		return
	}
	if release := first(filter(earlier, func(e *node) bool { return isRelease(e) && names(n.Get("name"), e) })); release != nil {
		a.message += "Without revision the gate waits only once, and not after an upgrade of " + release.Address + ". "
		a.addArgument("revision", func(g *gate) string { return g.revision(release) })
	}
}

// names reports whether a gate's argument refers to a resource, or has the value that names it.
func names(v config.Value, n *node) bool {
	name := cmp.Or(n.Get("name"), n.Get("metadata", "name"))
	switch {
	case isConnection(n):
		return v.IsSet() && networkOf(v) == networkOf(n.Get("network"))
	case isProjectService(n):
		wanted := v.Trace().Strings
		return slices.ContainsFunc(serviceNames(servicesOf(n).Strings), func(service string) bool { return slices.Contains(wanted, service) })
	}
	target, _ := v.Target()
	return target == n || target == nil && v.IsSet() && v.Identity() == name.Identity() || slices.Contains(v.Trace().Nodes, n)
}

func (a *advice) checkTriggers(earlier []*node) {
	n := a.at
	kind, _ := n.Get("kind").Literal()
	if kindOf(n) != "readiness_kube_object" || !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, kind) {
		return
	}
	if n.Get("triggers").IsSet() || n.Get("lifecycle", "replace_triggered_by").IsWritten() || n.Get("ready_when").IsSet() {
		return
	}
	deployer := first(filter(earlier, func(e *node) bool { return isWorkload(e) && names(n.Get("name"), e) }))
	if deployer = cmp.Or(deployer, first(filter(earlier, func(e *node) bool { return isRelease(e) || isManifest(e) || isWorkload(e) }))); deployer == nil {
		return
	}
	a.message += "With no triggers the gate waits only once, and not for the next rollout from " + deployer.Address + ". "
	if slices.Contains(n.Refs, deployer) {
		a.addArgument("triggers", func(g *gate) string { return g.rolloutOf(deployer) })
	}
}

func (a *advice) checkExpectation() {
	n := a.at
	if n.Type != "readiness_kube_admission" || n.Get("webhooks").IsSet() || n.Get("ready_when").IsSet() || n.Get("denied_by").IsSet() {
		return
	}
	// A dry run of the very object that comes next shows that creating it will work.
	sample := strings.Join(strings.Fields(n.Get("yaml").Text()), "")
	if slices.ContainsFunc(filter(config.Walk(config.Dependents, nil, n), isManifest), func(user *node) bool {
		object, _ := cmp.Or(user.Get("yaml_body"), user.Get("manifest")).Source(n.In)
		return object != "" && strings.Contains(sample, strings.Join(strings.Fields(object), ""))
	}) {
		return
	}
	a.message += "A cluster that has no webhook yet admits the sample too. Set webhooks, ready_when or denied_by. "
}

func (a *advice) checkOrder(r root, earlier []*node) {
	n := a.at
	target := gateTargets[n.Type]
	if target.argument == "" || n.Kind == "action" || slices.ContainsFunc(earlier, func(e *node) bool { return target.makes(e) || e.Unreadable }) {
		return
	}
	later := after(config.Dependents, n)
	for _, maker := range filter(r.Nodes, target.makes) {
		kind, _ := n.Get("kind").Literal()
		sameKind := n.Type != "readiness_kube_object" || strings.EqualFold(kind, aroundKind().ReplaceAllString(maker.Type, ""))
		if _, exists := conditionsOf(maker); exists && sameKind && !later[maker] && names(n.Get(target.argument), maker) {
			a.message += "The gate does not wait for " + fullAddress(maker) + ", which makes its target, so it can pass on the target as it was before. " +
				"Refer to that resource in " + target.argument + ". "
			return
		}
	}
}

// checkDependents reports a gate that nothing waits for, while resources use its target. A last gate, which only
// decides whether the apply succeeds, is not reported.
func (a *advice) checkDependents(earlier []*node) {
	n := a.at
	if n.Kind == "action" || slices.ContainsFunc(config.Walk(config.Dependents, nil, n), func(d *node) bool { return d.Type != "" || d.Kind == "output" || d.Unreadable }) {
		return
	}
	makes := func(*node) bool { return true }
	if target, known := gateTargets[n.Type]; known {
		makes = target.makes
	}
	targets := filter(config.Walk(refsOf, func(e *node) bool { return e.Type != "" }, n), func(e *node) bool { return e.Kind == "resource" && makes(e) && !isGate(e) })
	waited := afterWaits(targets...)
	users := filter(config.Walk(config.Dependents, func(d *node) bool { return d.Type != "" }, targets...), func(d *node) bool {
		// The rule ungated-cluster reports the Kubernetes resources that do not wait for a cluster's gate.
		if isKubernetes(d) && slices.ContainsFunc(targets, isCluster) {
			return false
		}
		return d.Kind == "resource" && (!isLink(d) || len(d.Scripts) > 0) && !isWait(d) && !waited[d] && !isAnyNodePool(d) && !slices.Contains(earlier, d)
	})
	if len(users) > 0 {
		a.resources = append(a.resources, users...)
		a.message += "Nothing depends on the gate, and " + addresses(users) + " follows its target directly. Name the gate in their depends_on. "
	}
}
