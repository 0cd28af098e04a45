package endpoint_test

import (
	"fmt"
	"testing"

	"terraform-provider-readiness/internal/kube/endpoint"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestANodeThatIsStartingOrLeavingDoesNotCount(t *testing.T) {
	front := kubetest.FakeServer(t, nil)
	probe := endpoint.Endpoint{MinReadyNodes: 1}.Probe(kubetest.MustSource(t, kubetest.SettingsFor(front.Connection)))
	check := func(key, effect string) wait.Verdict {
		answers := kubetest.Healthy()
		answers["/api/v1/nodes"] = fmt.Sprintf(`{"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"},
			"spec": {"taints": [{"key": "team", "effect": "NoSchedule"}, {"key": %q, "effect": %q}]},
			"status": {"nodeInfo": {"kubeletVersion": "v1.34.3"}, "conditions": [{"type": "Ready", "status": "True"}]}}]}`, key, effect)
		front.Handle(answers)
		return kubetest.CheckWith(t, probe.Check)
	}
	for _, key := range []string{
		"node.cloudprovider.kubernetes.io/uninitialized", "node.cloudprovider.kubernetes.io/shutdown",
		"node.kubernetes.io/not-ready", "node.kubernetes.io/network-unavailable", "node.kubernetes.io/disk-pressure",
		"node.cilium.io/agent-not-ready", "ebs.csi.aws.com/agent-not-ready", "node.cluster.x-k8s.io/uninitialized",
		"startup-taint.cluster-autoscaler.kubernetes.io/gpu", "karpenter.sh/unregistered", "ToBeDeletedByClusterAutoscaler",
		"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master",
	} {
		waittest.Want(t, check(key, "NoSchedule"), wait.Pending, "0 of 1", "a (taint "+key+")")
		waittest.Want(t, check(key, "PreferNoSchedule"), wait.Ready)
	}
	for _, key := range []string{"dedicated", "nvidia.com/gpu", "CriticalAddonsOnly", "node-role.kubernetes.io/infra", "cloud.google.com/gke-spot"} {
		waittest.Want(t, check(key, "NoExecute"), wait.Ready)
	}
}
