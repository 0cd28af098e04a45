package scan

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

// ungatedCharts finds the custom resources and releases that come straight after a chart with CRDs or a webhook.
func ungatedCharts(r root) (found []advice) {
	for _, release := range filter(r.Nodes, isRelease) {
		if _, exists := conditionsOf(release); !exists {
			continue
		}
		users := filter(config.Walk(config.Dependents, func(n *node) bool { return n.Type != "" }, release), func(n *node) bool {
			_, exists := conditionsOf(n)
			return (isManifest(n) || isRelease(n)) && exists
		})
		if len(users) == 0 {
			continue
		}
		c := chartOf(release)
		waited := afterWaits(release)
		users = filter(users, func(user *node) bool { return !waited[user] && needsChart(release, c, user) })
		if len(users) == 0 {
			continue
		}
		a := advice{at: ownBlock(release), resources: users}
		g := chartGate(a.at, release, users)
		if g == nil {
			g = releaseGate(a.at, release).set("stable_for", `"10s"`).unsafe("the gate sees that the webhook's Pods are ready, and does not call the webhook")
		}
		a.gates = []*gate{g.checks(release)}
		a.orderAfter(g, users...)
		a.message = fmt.Sprintf("Helm returns before a chart's CRDs are served and its webhook answers, and no gate comes between %s and %s. "+
			`The apply can fail with "no matches for kind" or "failed calling webhook". Add the gate, and make them depend on it.`, release.Address, addresses(users))
		if slices.ContainsFunc(users, func(n *node) bool { return n.Type == "kubernetes_manifest" }) {
			a.message += " kubernetes_manifest also needs its kind in the plan, which no gate can help with."
		}
		found = append(found, a)
	}
	return found
}

// configuresIngress matches a value named ingress, or the kind in a template.
var configuresIngress = pattern(`[\s"{.]ingress"?\s*[:=]|[".]ingress\.\w|kind: Ingress\b`)

// needsChart reports whether a user creates objects of a chart's kinds, or is a release that its author put after a webhook.
func needsChart(release *node, c chart, user *node) bool {
	if len(customKinds(release, c, user)) > 0 {
		return true
	}
	if isManifest(user) {
		return c.webhook == "webhook.cert-manager.io" && len(kindsOf(user)) == 0 && slices.Contains(user.DependsOn(), release) && !coreObject().MatchString(manifestText(user))
	}
	if !c.hasWebhook || !slices.Contains(user.DependsOn(), release) {
		return false
	}
	switch c.webhook {
	case "mservice.elbv2.k8s.aws":
		return true // It checks every Service.
	case "validate.nginx.ingress.kubernetes.io":
		values := user.Get("values").Trace().Text + user.Get("set").Trace().Text + strings.Join(chartFiles(user), "")
		return configuresIngress().MatchString(values)
	}
	// A local chart has shown its kinds, and a CSI driver has no custom resource of its own.
	return len(chartFiles(user)) == 0 && !strings.Contains(user.Get("chart").Trace().Text, "csi-driver")
}

// afterWaits returns what follows a gate, a sleep or a script that waits, which in turn follows some nodes.
func afterWaits(nodes ...*node) map[*node]bool {
	return after(config.Dependents, filter(config.Walk(config.Dependents, nil, nodes...), waitsOnCreate)...)
}

var isDestroyGate = is(`readiness_(kube_gone|compute_unused)`)

func waitsOnCreate(n *node) bool {
	if isTimeSleep(n) {
		return n.Get("create_duration").IsSet() || !n.Get("destroy_duration").IsSet()
	}
	return isGate(n) && !isDestroyGate(n) || slices.ContainsFunc(n.Scripts, func(s *config.Script) bool { return !s.OnDestroy && len(waitsIn(s)) > 0 })
}
