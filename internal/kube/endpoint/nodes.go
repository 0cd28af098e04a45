package endpoint

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

var nodes = kube.Resource{GroupVersionKind: schema.GroupVersionKind{Version: "v1", Kind: "Node"}, Plural: "nodes"}

func (e Endpoint) checkNodePools(ctx context.Context, client *kube.Client) wait.Verdict {
	if len(e.NodePools) == 0 {
		return checkNodes(ctx, client, kube.Selection{}, "", e.MinReadyNodes)
	}
	var checks []wait.Verdict
	for _, pool := range e.NodePools {
		selection := kube.Selection{Labels: labels.Set{e.NodePoolLabel: pool}.String()}
		checks = append(checks, checkNodes(ctx, client, selection, fmt.Sprintf(" in node pool %q", pool), e.MinReadyNodes))
	}
	return wait.All(checks...)
}

// checkNodes counts the selected nodes that can take Pods. where ends the reason.
func checkNodes(ctx context.Context, client *kube.Client, selection kube.Selection, where string, wanted int) wait.Verdict {
	var (
		ready  int
		others []string
	)
	_, err := client.List(ctx, nodes, selection, func(node *unstructured.Unstructured) bool {
		if why := whyUnusable(node); why == "" {
			ready++
		} else {
			others = append(others, node.GetName()+" ("+why+")")
		}
		return ready < wanted
	})
	switch {
	case err != nil:
		return wait.VerdictOf(err)
	case ready >= wanted:
		return wait.Readyf("at least %d of the nodes are ready%s", wanted, where)
	case len(others) == 0:
		return wait.Pendingf("%d of %d wanted nodes are ready%s", ready, wanted, where).
			Hintf("No other node has registered. A pool that scales from zero, as Autopilot's do, adds nodes only for Pods.")
	default:
		return wait.Pendingf("%d of %d wanted nodes are ready%s", ready, wanted, where).
			Detailf("These nodes do not count: %s.", wait.SomeOf(others, 10)).Hintf("Run kubectl describe nodes to see why.")
	}
}

// whyUnusable says why Pods cannot be scheduled on a node, or returns "" if they can.
func whyUnusable(node *unstructured.Unstructured) string {
	isReady := func(c status.Condition) bool { return c.Type == "Ready" && c.Status == "True" }
	switch cordoned, _, _ := unstructured.NestedBool(node.Object, "spec", "unschedulable"); {
	case node.GetDeletionTimestamp() != nil:
		return "being deleted"
	case cordoned:
		return "cordoned"
	case !slices.ContainsFunc(status.Conditions(node.Object), isReady):
		return "not Ready"
	}
	// Kubernetes taints a node for each of these, but only a moment after the condition appears.
	for _, condition := range status.Conditions(node.Object) {
		if condition.Status == "True" && slices.Contains(blockingConditions, condition.Type) {
			return condition.Type
		}
	}
	hasKubelet := kube.StringAt(node.Object, "status", "nodeInfo", "kubeletVersion") != ""
	for _, taint := range kube.MapsAt(node.Object, "spec", "taints") {
		key := kube.StringAt(taint, "key")
		// The API server puts not-ready on every new Node. Nothing removes it in a control
		// plane without controllers, whose Nodes are written by hand.
		if key == "node.kubernetes.io/not-ready" && !hasKubelet {
			continue
		}
		if kube.StringAt(taint, "effect") != "PreferNoSchedule" && systemTaint().MatchString(key) {
			return "taint " + key
		}
	}
	return ""
}

var blockingConditions = []string{"NetworkUnavailable", "MemoryPressure", "DiskPressure", "PIDPressure"}

// systemTaint matches the taints of a node that is starting, unhealthy, about to be removed, or kept for the
// control plane. Any other taint is taken to reserve the node for certain of the user's Pods.
var systemTaint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`^node\.kubernetes\.io/(unreachable|unschedulable|network-unavailable|out-of-service|\w+-pressure)$`,
		`^node-role\.kubernetes\.io/(control-plane|controlplane|master|etcd)$`,
		`^node\.cloudprovider\.kubernetes\.io/`,
		`^(startup|ignore|status)-taint\.cluster-autoscaler\.kubernetes\.io/`,
		`^readiness\.k8s\.io/`,
		`[/-](not-ready|uninitialized)$`, // Kubernetes, Cluster API, Cilium, Istio and CSI drivers
		`^karpenter\.sh/(unregistered|disrupted|disruption)$`,
		`^ToBeDeletedByClusterAutoscaler$`,
		`^cloud\.google\.com/impending-node-termination$`,
	}, "|"))
})
