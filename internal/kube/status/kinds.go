package status

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/wait"
)

// kindRule judges an object that is not being deleted and whose status is not known to be stale.
type kindRule func(object) wait.Verdict

// anyKind stands for the kinds of a group that have no entry of their own.
const anyKind = "*"

// kubernetesRules holds Kubernetes' own API groups. Their kinds without a rule have no status,
// or none that says whether they can be used.
var kubernetesRules = map[string]map[string]kindRule{
	"": {
		"Endpoints":             endpoints,
		"Namespace":             phaseIs("Active"),
		"Node":                  requires("Ready"),
		"PersistentVolume":      persistentVolume,
		"PersistentVolumeClaim": persistentVolumeClaim,
		"Pod":                   pod,
		"ReplicationController": replicaSet,
		"ResourceQuota":         resourceQuota,
		"Secret":                secret,
		"Service":               service,
		anyKind:                 exists,
	},
	"admissionregistration.k8s.io": {anyKind: exists},
	"apiextensions.k8s.io":         {"CustomResourceDefinition": customResourceDefinition},
	"apiregistration.k8s.io":       {"APIService": requires("Available")},
	"apps": {
		"DaemonSet":   daemonSet,
		"Deployment":  deployment,
		"ReplicaSet":  replicaSet,
		"StatefulSet": statefulSet,
		anyKind:       exists,
	},
	"autoscaling":                  {"HorizontalPodAutoscaler": horizontalPodAutoscaler},
	"batch":                        {"CronJob": cronJob, "Job": job},
	"certificates.k8s.io":          {"CertificateSigningRequest": certificateSigningRequest, "ClusterTrustBundle": exists},
	"coordination.k8s.io":          {anyKind: exists},
	"discovery.k8s.io":             {"EndpointSlice": endpointSlice},
	"events.k8s.io":                {anyKind: exists},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema": flowSchema, anyKind: exists},
	"networking.k8s.io":            {"Ingress": loadBalancer, "ServiceCIDR": requires("Ready"), anyKind: exists},
	"node.k8s.io":                  {anyKind: exists},
	"policy":                       {"PodDisruptionBudget": podDisruptionBudget, anyKind: exists},
	"rbac.authorization.k8s.io":    {anyKind: exists},
	"resource.k8s.io":              {anyKind: exists},
	"scheduling.k8s.io":            {anyKind: exists},
	"storage.k8s.io":               {"VolumeAttachment": volumeAttachment, anyKind: exists},
}

// IsBuiltInGroup reports whether an API group is one of Kubernetes' own.
func IsBuiltInGroup(group string) bool { return kubernetesRules[group] != nil }

// IsReadyByDefault reports whether a kind counts as ready only because it is in a built-in group
// and has no rule. That is right for a kind that a server serves, and wrong for a misspelled one.
func IsReadyByDefault(group, kind string) bool {
	rules := kubernetesRules[group]
	return rules[kind] == nil && rules[anyKind] != nil
}

// KindsWithRules lists Kubernetes' own kinds that have a rule.
func KindsWithRules() []schema.GroupKind {
	var kinds []schema.GroupKind
	for _, group := range slices.Sorted(maps.Keys(kubernetesRules)) {
		for _, kind := range slices.Sorted(maps.Keys(kubernetesRules[group])) {
			if kind != anyKind {
				kinds = append(kinds, schema.GroupKind{Group: group, Kind: kind})
			}
		}
	}
	return kinds
}

// ruleFor returns the rule for the object's kind, or nil if the kind has none and is judged by the
// conventions.
func ruleFor(o object) kindRule {
	if o.kind == "" || o.text("apiVersion") == "" {
		return func(object) wait.Verdict { return wait.Pendingf("it has no apiVersion or no kind") }
	}
	group, builtIn := kubernetesRules[o.group]
	if !builtIn {
		group = operatorRulesFor(o.group)
	}
	if rule := group[o.kind]; rule != nil {
		return rule
	}
	return group[anyKind]
}

// requires returns a rule that needs all of these conditions to be True.
func requires(types ...string) kindRule {
	return func(o object) wait.Verdict { return o.conditions().allTrue(o.generation, types...) }
}

// phaseIs returns a rule that needs status.phase to have this value.
func phaseIs(ready string) kindRule {
	return func(o object) wait.Verdict {
		switch phase := o.status.text("phase"); phase {
		case "":
			return wait.Pendingf("it has no phase yet")
		case ready:
			return wait.Readyf("phase is %s", phase)
		default:
			return wait.Pendingf("phase is %s, not %s", wait.OneLine(phase), ready)
		}
	}
}
