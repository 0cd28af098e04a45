package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

var (
	isAnyNodePool      = is(`google_container_node_pool|aws_eks_node_group|azurerm_kubernetes_cluster_node_pool`)
	isAddOn            = is(`aws_eks_addon`)
	isAddOnsModule     = is(`eks_blueprints_addons`)
	isRelease          = is(`helm_release`)
	isManifest         = is(`kubectl_manifest|kubernetes_manifest`)
	canBeInUse         = is(`google_compute_(sub)?network|google_container_node_pool`)
	ownsCloudResources = is(`kubernetes_(service|ingress|persistent_volume_claim)(_v1)?`)
	isWorkload         = is(`kubernetes_(deployment|stateful_set|daemon_?set)(_v1)?`)
	// hasStatus matches the resources of the kubernetes provider that are not ready as soon as they exist.
	hasStatus  = is(`kubernetes_(deployment|stateful_set|daemon_?set|job|pod|service|ingress|persistent_volume_claim)(_v1)?`)
	aroundKind = pattern(`^(data\.)?kubernetes_|_v\d\w*$|_`)
	coreObject = pattern(`kind\W+(Secret|ConfigMap|Namespace|ServiceAccount)\b`)
)

// addOnWorkloads gives the workload in kube-system of each EKS add-on.
var addOnWorkloads = map[string]string{
	"coredns": "deployment/coredns", "vpc-cni": "daemonset/aws-node", "kube-proxy": "daemonset/kube-proxy",
	"aws-ebs-csi-driver": "deployment/ebs-csi-controller", "aws-efs-csi-driver": "deployment/efs-csi-controller",
	"eks-pod-identity-agent": "daemonset/eks-pod-identity-agent", "metrics-server": "deployment/metrics-server",
}

func isOfCluster(n *node) bool {
	return isCluster(n) || isAnyNodePool(n) || isAddOn(n) || isAddOnsModule(n) || isKubernetes(n)
}

// mayHoldKubernetes matches the modules that could not be read, and are not known to be for something else.
func mayHoldKubernetes(n *node) bool {
	return n.Kind == "module" && n.Child == nil && (kindOf(n) == "" || isAddOnsModule(n))
}

func mayUseKubernetes(n *node) bool { return isKubernetesOrLookup(n) || mayHoldKubernetes(n) }

// kubeGate starts a Kubernetes gate that connects as the provider of a resource does.
func kubeGate(kind string, at, via *node) *gate {
	g := newGate(kind, at)
	g.via = via
	return g
}

// object sets a gate's kind, namespace and name from a resource or data source of the kubernetes provider.
func (g *gate) object(n *node) *gate {
	g.ofKind(aroundKind().ReplaceAllString(kindOf(n), ""))
	g.repeatLike(n)
	return g.setIf("namespace", n.Get("metadata", "namespace")).set("name", g.copy(n.Get("metadata", "name")))
}

// clusterGate returns the gate for a cluster or a node pool. user is a resource that needs the cluster, or nil.
func clusterGate(cluster, at, user *node) *gate {
	if !isGKE(cluster) && !isNodePool(cluster) {
		return kubeGate("kube_endpoint", at, user).checks(cluster).set("stable_for", `"10s"`)
	}
	g := newGate("gke_cluster", at).checks(cluster)
	if isNodePool(cluster) {
		g.set("cluster", `split("/nodePools/", `+g.attribute(cluster, "id")+`)[0]`).set("node_pools", `[`+g.attribute(cluster, "name")+`]`)
	} else if id := cmp.Or(g.ref(cluster, "id"), g.ref(cluster, "self_link")); id != "" {
		g.set("cluster", id)
	} else {
		g.set("cluster", g.refOrCopy(cluster, "name", cluster.Get("name"))).setIf("location", cluster.Get("location"))
		g.needsProject = true
		g.setProject(cluster.Get("project"), cluster)
		if !cluster.Get("location").IsSet() {
			g.needsReview("the gate looks for the cluster in the provider's region")
		}
	}
	if user == nil || kubernetesProviderOf(user) == nil {
		if user == nil || cluster.Get("private_cluster_config").IsWritten() {
			g.needsReview("the runner has to reach the cluster's API server")
		}
		return g
	}
	settings := connectionOf(kubernetesProviderOf(user))
	if proxy := settings.Get("proxy_url"); proxy.Text() != `""` {
		g.setIf("proxy_url", proxy)
	}
	if relay := sourceOf(kubernetesProviderOf(user), isRelay); relay != nil {
		return g.setIf("endpoint", relay.Get("kubernetes", "gke", "endpoint")).setIf("proxy_url", relay.Get("kubernetes", "proxy_url"))
	}
	if cluster.Get("private_cluster_config").IsWritten() && !strings.Contains(settings.Get("host").Trace().Text, "endpoint") {
		g.needsReview("the runner has to reach the cluster's API server without the provider's own settings")
	}
	return g.add(endpointOf(settings)...)
}

// kubernetesUser returns the nearest Kubernetes resource after the sleep, or nil.
func (s fixedSleep) kubernetesUser() *node {
	return first(filter(config.Walk(config.Dependents, isKubernetesOrLookup, s.at), isKubernetesOrLookup))
}

func (s fixedSleep) kubernetesGates() []*gate {
	if gates := s.lookupGates(); len(gates) > 0 {
		return gates
	}
	var gates []*gate
	for _, c := range s.causes {
		if g := s.objectGate(c); g != nil {
			gates = append(gates, g.checks(c))
		}
	}
	if len(gates) > 0 {
		return gates
	}
	clusters, pools := filter(s.causes, isCluster), filter(s.causes, isAnyNodePool)
	if len(clusters) == 0 {
		clusters, pools = pools, nil
	}
	if len(clusters) == 0 {
		return nil
	}
	user := cmp.Or(s.kubernetesUser(), first(filter(s.users, mayUseKubernetes)))
	for _, c := range clusters {
		switch {
		case user != nil && strings.Contains(s.at.Name, "webhook"):
			// A cluster answers long before the webhooks of its add-ons do.
			return []*gate{unknownWebhookGate(s.at, user).checks(clusters...)}
		case user != nil || isGKE(c) || isNodePool(c):
			// After another cloud's cluster, a sleep that no Kubernetes resource follows may be for identities or the network.
			gates = append(gates, clusterGate(c, s.at, user))
		}
	}
	if len(gates) > 0 {
		gates[0].covers = pools
	}
	return gates
}

// lookupGates returns, for a sleep before data sources, gates for the objects that they read.
func (s fixedSleep) lookupGates() (gates []*gate) {
	for _, user := range s.users {
		kind := aroundKind().ReplaceAllString(kindOf(user), "")
		if user.Kind != "data" || !isKubernetesOrLookup(user) || kubeKinds()[kind] == "" || user.In != s.at.In {
			continue
		}
		g := kubeGate("kube_object", s.at, user).object(user)
		g.covers = filter(s.causes, isOfCluster)
		gates = append(gates, g)
	}
	return gates
}

// objectGate returns the gate for something that a sleep follows in a cluster, or nil.
func (s fixedSleep) objectGate(c *node) *gate {
	g := kubeGate("kube_object", s.at, c)
	switch {
	case isRelease(c):
		return s.releaseGate(c)
	case isManifest(c):
		g.kind = "kube_manifest"
		yaml := g.manifest(c)
		if yaml == "" {
			return nil
		}
		return g.unsafe(mayNeedLater).set("yaml", yaml).setIf("namespace", c.Get("override_namespace"))
	case hasStatus(c) && strings.Contains(c.Get("metadata", "annotations").Trace().Text, "exposed_ports"):
		g.kind = "gke_neg"
		g.needsReview(mayNeedLater)
		g.setIf("namespace", c.Get("metadata", "namespace")).set("service", g.copy(c.Get("metadata", "name")))
		return g.set("port", cmp.Or(g.copy(c.Get("spec", "port", "port")), "1 # "+placeholder))
	case isWorkload(c):
		g.object(c).triggers = g.rolloutOf(c)
		if waits, _ := c.Get("wait_for_rollout").Literal(); waits != "false" {
			g.needsReview("the provider already waits for the rollout, so the sleep may be for something else")
		}
		return g.unsafe(mayNeedLater)
	case hasStatus(c):
		return g.unsafe(mayNeedLater).object(c)
	case isAddOnsModule(c):
		return s.addOnsGate(c)
	case isAddOn(c):
		name, _ := c.Get("addon_name").Literal()
		kind, workload, known := strings.Cut(addOnWorkloads[name], "/")
		if !known {
			return nil
		}
		g.via = s.kubernetesUser()
		g.ofKind(kind).set("namespace", `"kube-system"`).set("name", quote(workload)).triggers = g.ref(c, "addon_version")
		return g.unsafe(mayNeedLater)
	}
	return nil
}

// addOnsGate returns the gate for a webhook that the EKS Blueprints add-ons module installs, or nil.
func (s fixedSleep) addOnsGate(module *node) *gate {
	for _, name := range []string{"aws-load-balancer-controller", "cert-manager", "ingress-nginx"} {
		enabled := module.Get("enable_"+strings.ReplaceAll(name, "-", "_")).Resolved().Text() == "true"
		if enabled && !strings.Contains(module.Get().Text(), "enableServiceMutatorWebhook") {
			g := kubeGate("kube_admission", s.at, cmp.Or(s.kubernetesUser(), module)).sample(knownCharts[name])
			return g.unsafe("of all that " + module.Address + " installs, the gate checks only the webhook of " + name)
		}
	}
	return nil
}

// rolloutOf returns HCL for a value that changes when a resource rolls something out, or "".
func (g *gate) rolloutOf(n *node) string {
	switch {
	case isRelease(n):
		return g.revision(n)
	case n.In != g.at.In:
		return ""
	case isWorkload(n):
		return g.ref(n, "spec[0].template[0].spec[0].container[*].image")
	case kindOf(n) == "kubernetes_manifest":
		return g.ref(n, "manifest")
	case kindOf(n) == "kubectl_manifest":
		return g.ref(n, "yaml_body")
	case len(n.Scripts) > 0 && n.Kind == "resource":
		return g.ref(n, "id")
	}
	return ""
}

// manifest returns HCL for the YAML of a manifest resource. It returns "" for a Secret, which must not
// be printed, and for other kinds that are ready as soon as they exist.
func (g *gate) manifest(n *node) string {
	if coreObject().MatchString(manifestText(n)) || n.Repetition() != "" && !g.repeatLike(n) {
		return ""
	}
	if object := g.copy(n.Get("manifest")); object != "" {
		return "yamlencode(" + object + ")"
	}
	return g.copy(n.Get("yaml_body"))
}

// releaseGate returns a gate for a release's webhook or CRDs if what follows the sleep may need them, and otherwise a release gate.
func (s fixedSleep) releaseGate(release *node) *gate {
	if g := chartGate(s.at, release, s.users); g != nil {
		return g
	}
	// Helm has already waited for the Pods of such a chart, but not for its webhook to answer.
	if (chartOf(release).hasWebhook || strings.Contains(s.at.Name, "webhook")) && slices.ContainsFunc(s.users, isKubernetes) {
		return unknownWebhookGate(s.at, release)
	}
	g := releaseGate(s.at, release)
	if waits, _ := release.Get("wait").Literal(); waits != "false" {
		g.needsReview("Helm already waits for the release, so the sleep may be for something else")
	}
	return g.unsafe(mayNeedLater)
}

// teardownGates returns the gates that replace a sleep on destroy. Such a sleep gives the resources
// after it time to disappear before Terraform deletes the resources before it.
func (s fixedSleep) teardownGates() (gates []*gate) {
	const reason = "a destroy now waits for as long as the gate's target is there, or in use"
	for _, c := range filter(s.causes, canBeInUse) {
		g := newGate("compute_unused", s.at).checks(c).unsafe(reason)
		if isNodePool(c) {
			g.instanceGroups(c)
		} else {
			g.add(`# This gate waits on destroy. To skip what Terraform deletes after it, set ignore = ["firewalls/allow-*"].`)
			g.set("resources", "["+cmp.Or(g.ref(c, "id"), quote("projects/"+placeholder+"/global/networks/"+placeholder))+"]")
		}
		gates = append(gates, g)
	}
	if !slices.ContainsFunc(s.causes, isOfCluster) {
		return gates
	}
	var gone []*gate
	for _, user := range filter(s.users, ownsCloudResources) {
		gone = append(gone, kubeGate("kube_gone", s.at, user).object(user).unsafe(reason))
	}
	return append(gone, gates...)
}
