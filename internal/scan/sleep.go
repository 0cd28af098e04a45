package scan

import (
	"fmt"
	"slices"
	"time"

	"terraform-provider-readiness/internal/scan/config"
)

// fixedSleep is a sleep block, with the nearest resources that it depends on (causes) and that depend on it (users).
type fixedSleep struct {
	at            *node
	causes, users []*node
}

var (
	// isInstant matches resources that work as soon as they are created.
	isInstant = is(`google_compute_(network|subnetwork|(global_)?address|firewall|route|router|router_nat|network_peering_routes_config)|` +
		`kubernetes_(namespace|secret|config_map|service_account|storage_class)(_v1)?`)
	isTimeSleep = is(`time_sleep`)
	isPerimeter = is(`google_access_context_manager_.*`)
	isVM        = is(`google_compute_instance(_from_template)?`)
	// isVisibleEarly matches resources that their own API shows before other services can use them.
	isVisibleEarly = is(`google_(service_account|secret_manager_secret_version|iam_workload_identity_pool|` +
		`bigquery_connection|logging_metric|cloud_identity_group)`)
	// namesOnlyAPIs matches names such as wait_for_apis and wait_for_project_services.
	namesOnlyAPIs = pattern(`^((wait|sleep|delay|for|after|gcp|google|project|enabl[a-z]*|\d+s?|seconds)[_-])*(apis?|services)([_-](enabl|activat|propagat)[a-z]*)?$`)
	// isLink matches blocks that create nothing in a cloud, and only pass on values or ordering.
	isLink = is(`random_.*|time_.*|local_.*|tls_.*|null_resource|terraform_data|data\..*`)
)

// reasonsToKeep lists the changes that no gate can confirm, each with the reason why a sleep after it has to stay.
var reasonsToKeep = []struct {
	matches func(*node) bool
	reason  string
}{
	{isPerimeter, "no read shows that a VPC Service Controls change is enforced"},
	{is(`google_org_policy_.*|google_.*organization_policy`), "no read shows that an organization policy is enforced"},
	{isServiceAgent, "no read shows that a service agent exists"},
	{isUntestableGrant, "a grant can be tested only for an account that Terraform is or can impersonate, " +
		"and only on some kinds of resource"},
	{is(`(aws_iam|azurerm_role|azuread|ibm_iam)_.*`), "no gate reads another cloud's identities and grants"},
}

func sleeps(r root) (found []advice) {
	for _, n := range filter(r.Nodes, isTimeSleep) {
		create, destroy := duration(n.Get("create_duration")), duration(n.Get("destroy_duration"))
		onDestroy := n.Get("destroy_duration").IsSet() && n.Get("destroy_duration").Text() != `"0s"`
		onlyDestroy := onDestroy && (!n.Get("create_duration").IsSet() || create == 0 && destroy > 0)
		a := adviseOnSleep(n, onlyDestroy)
		a.slept = create + destroy
		if len(a.gates) > 0 {
			a.saved = a.slept
			if onDestroy && !onlyDestroy && !a.addTeardownGates() {
				a.saved = create
				a.keepForDestroy()
			}
		}
		found = append(found, a)
	}
	return found
}

// addTeardownGates also replaces the destroy_duration of a sleep that has both durations, if the files show the gates for it.
func (a *advice) addTeardownGates() bool {
	teardown := adviseOnSleep(a.at, true)
	if len(teardown.gates) == 0 || slices.ContainsFunc(teardown.gates, (*gate).hasPlaceholder) {
		return false
	}
	a.gates = append(a.gates, teardown.gates...)
	a.include(teardown.caveats)
	return true
}

// keepForDestroy leaves a sleep in place for its destroy_duration, after the gates.
func (a *advice) keepForDestroy() {
	sleep := a.at
	a.replaces, a.updates = false, true
	a.message = tooShortOrLong + "Add this, make the sleep depend on it, and take out create_duration. The sleep stays for its destroy_duration."
	a.needsReview("the plan also updates the sleep")
	for _, g := range a.gates {
		a.orderAfter(g, sleep)
	}
	a.write = func(w *writer) {
		w.remove(config.Argument{Name: "create_duration", Value: sleep.Get("create_duration")}.Span())
	}
}

func duration(v config.Value) time.Duration {
	text, _ := v.Literal()
	d, _ := time.ParseDuration(text)
	return max(d, 0)
}

const tooShortOrLong = "A fixed sleep is too short on a slow day, and too long on any other. "

// adviseOnSleep decides what a sleep waits for from what it depends on, and from what depends on it.
func adviseOnSleep(n *node, onDestroy bool) advice {
	causes, waits := causesOf(n)
	s := fixedSleep{at: n, causes: causes, users: usersOf(n)}
	a := advice{at: n, resources: s.users}
	skipped := s.dropIncidentalCauses()
	if reason := s.reasonToKeep(onDestroy); reason != "" {
		a.stays, a.message = Keep, "Keep this sleep: "+reason+"."
		return a
	}

	var gates []*gate
	var unchecked []*node
	if onDestroy {
		gates = s.teardownGates()
	} else {
		gates = slices.Concat(s.kubernetesGates(), s.googleGates())
		unchecked = s.unchecked(gates)
	}
	if nearby := filter(unchecked, func(c *node) bool { return c.In == n.In }); len(gates) == 0 || len(nearby) > 3*len(gates) {
		a.stays, a.message = s.whyNoGate(onDestroy, waits, unchecked)
		return a
	}
	a.gates = gates
	for _, g := range gates {
		g.timeout = duration(n.Get("create_duration"))
		if onDestroy {
			g.timeout = duration(n.Get("destroy_duration"))
		}
	}
	a.message = tooShortOrLong + "Put this in its place, and point what depends on the sleep at it."
	if unchecked = append(unchecked, skipped...); len(unchecked) > 0 {
		a.needsReview("no gate checks " + addresses(unchecked) + ", so keep the sleep if it is also for that")
	}
	a.replaceWait()
	return a
}

// dropIncidentalCauses drops what a sleep follows only because it depends on a whole module. It returns those
// of them that the user should know about.
func (s *fixedSleep) dropIncidentalCauses() (skipped []*node) {
	drop := func(matters func(*node) bool) {
		incidental := func(c *node) bool { return c.In != s.at.In && !matters(c) }
		skipped = append(skipped, filter(s.causes, incidental)...)
		s.causes = slices.DeleteFunc(s.causes, incidental)
	}
	// A cluster's module also holds grants and policies, which are not what Kubernetes resources wait for.
	if slices.ContainsFunc(s.causes, isOfCluster) && slices.ContainsFunc(s.users, mayUseKubernetes) {
		drop(isOfCluster)
		if !slices.ContainsFunc(s.users, func(user *node) bool { return !isKubernetesOrLookup(user) && !isWait(user) }) {
			skipped = nil
		}
	}
	if namesOnlyAPIs().MatchString(s.at.Name) && slices.ContainsFunc(s.causes, isProjectService) {
		drop(isProjectService)
	}
	return filter(skipped, func(c *node) bool { return !isInstant(c) })
}

// reasonToKeep says why no gate can do what the sleep does, or returns "".
func (s fixedSleep) reasonToKeep(onDestroy bool) string {
	if perimeters := filter(s.users, isPerimeter); len(perimeters) > 0 && len(perimeters) == len(s.users) {
		return fmt.Sprintf("it comes before %s, and no read shows when VPC Service Controls can safely change", addresses(perimeters))
	}
	if onDestroy {
		if connections := filter(s.causes, isConnection); len(connections) > 0 {
			return "no read shows when Google has stopped using " + addresses(connections)
		}
		return ""
	}
	for _, rule := range reasonsToKeep {
		if causes := filter(s.causes, rule.matches); len(causes) > 0 {
			return fmt.Sprintf("it follows %s, and %s", addresses(causes), rule.reason)
		}
	}
	enablings := filter(s.causes, enablesAPIs)
	grants := filter(s.users, func(user *node) bool { return isGrantToAgent(user) && !namesCreatedAgent(user) })
	if len(grants) > 0 && (len(grants) == len(s.users) || len(enablings) > 0) {
		return addresses(grants) + " names a service agent, and no read shows that one exists"
	}
	if len(enablings) > 0 {
		services, _ := enabledServices(enablings)
		return reasonToKeepForAPIs(s.at, services)
	}
	return ""
}

// unchecked returns the causes that no gate checks, and that may need time.
func (s fixedSleep) unchecked(gates []*gate) []*node {
	var targets []*node
	for _, g := range gates {
		targets = slices.Concat(targets, g.targets, g.covers)
	}
	// What a target depends on has worked well enough for the target to be made.
	done := after(config.Dependencies, targets...)
	return filter(s.causes, func(c *node) bool { return !slices.Contains(targets, c) && !done[c] && !isInstant(c) })
}

// whyNoGate returns Keep or CannotTell, and the message for a sleep that gets no gate.
func (s fixedSleep) whyNoGate(onDestroy bool, waits, unchecked []*node) (stays, message string) {
	const cannotTell = "Cannot tell whether a gate can replace this sleep: "
	switch {
	case len(s.causes) == 0 && s.at.Unreadable:
		return CannotTell, cannotTell + "it depends on a block that was not found, as happens when a file does not parse."
	case len(s.causes) == 0 && len(waits) > 0:
		return CannotTell, cannotTell + "it only adds time to " + addresses(waits) + "."
	case len(s.causes) == 0:
		return CannotTell, cannotTell + "the files do not show what it waits for."
	case slices.ContainsFunc(s.causes, isVisibleEarly) && !onDestroy:
		return Keep, "Keep this sleep: a gate would pass too early, because Google shows " +
			addresses(filter(s.causes, isVisibleEarly)) + " before other services can use it."
	case slices.ContainsFunc(s.causes, isVM) && !onDestroy:
		return Keep, "Keep this sleep: no read shows that a VM's startup script has ended. If the script opens a port or sets a " +
			"guest attribute last of all, readiness_tcp or readiness_google_resource can wait for that."
	case len(unchecked) == 0:
		unchecked = s.causes
	}
	return CannotTell, cannotTell + "no rule knows what to check after " + addresses(unchecked) + "."
}

// causesOf returns the nearest resources and waits that a node depends on. A whole module counts as all of its resources.
// If the node names none, they are those of the module block that holds it.
func causesOf(n *node) (causes, waits []*node) {
	isCause := func(c *node) bool {
		return !isWait(c) && (c.Kind == "module" && (c.Child == nil || kindOf(c) != "") ||
			c.Kind != "ephemeral" && c.Type != "" && (!isLink(c) || isWorkflowRun(c) || len(c.Scripts) > 0))
	}
	next := func(from *node) []*node {
		if from.Child != nil {
			return filter(from.Refs, func(c *node) bool { return c.Child != nil || isCause(c) })
		}
		return from.Refs
	}
	// Only depends_on and triggers say what a sleep waits for. References in count or in a duration do not.
	start := &node{Refs: slices.Concat(n.DependsOn(), triggersOf(n).Trace().Nodes, n.Get("lifecycle", "replace_triggered_by").Trace().Nodes)}
	nearest := config.Walk(next, func(c *node) bool { return isCause(c) || isWait(c) }, start)
	causes, waits = filter(nearest, isCause), filter(nearest, isWait)
	if len(causes)+len(waits) == 0 && n.In.Call != nil {
		return causesOf(n.In.Call)
	}
	return causes, waits
}
