package scan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/scan/config"
)

// pattern returns a regular expression that is compiled on first use.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// knownModules gives the resource type that stands for a well-known module that is not installed.
var knownModules = []struct {
	source func() *regexp.Regexp
	kind   string
}{
	{pattern(`project-factory(/google|\.git)?(\?|$)|modules/project_services|fabric.*modules/project(\?|$)`), "google_project_service"},
	{pattern(`kubernetes-engine(/google|\.git)?(\?|$|//modules/[\w-]*cluster)|modules/gke-cluster`), "google_container_cluster"},
	{pattern(`terraform-aws-modules/(eks/aws|terraform-aws-eks(\.git)?)(\?|$)`), "aws_eks_cluster"},
	{pattern(`eks-blueprints-addons(/aws|\.git)?(\?|$)`), "eks_blueprints_addons"},
	{pattern(`(?i)azure/aks/azurerm$`), "azurerm_kubernetes_cluster"},
	{pattern(`sql-db.*private_service_access`), "google_service_networking_connection"},
	{pattern(`sql-db.*(sql)(\?|$)`), "google_sql_database_instance"},
	{pattern(`vm/google//modules/mig$`), "google_compute_region_instance_group_manager"},
	{pattern(`org-policy`), "google_org_policy_policy"},
	{pattern(`vpc-service-controls|vpc-sc`), "google_access_context_manager_service_perimeter"},
	{pattern(`modules/iam/google|google-iam|service-accounts`), "google_module_iam_member"},
	{pattern(`dataflow`), "google_dataflow_job"},
	{pattern(`modules/gcloud/google|google-gcloud`), "gcloud"},
}

// moduleOutputs names those modules' outputs for the attributes that suggestions use.
var moduleOutputs = map[string]string{
	"google_project_service.project":         "project_id",
	"google_module_iam_member.email":         "email",
	"google_container_cluster.id":            "cluster_id",
	"google_sql_database_instance.self_link": "instance_self_link",

	"google_compute_region_instance_group_manager.id": "self_link",
}

// knownKind returns the type that a well-known module of someone else's stands for, whether or not it is installed.
func knownKind(n *node) string {
	source := n.Keyword("source")
	if n.Kind != "module" || strings.HasPrefix(source, ".") && n.Child != nil {
		return ""
	}
	for _, known := range knownModules {
		if known.source().MatchString(source) {
			return known.kind
		}
	}
	return ""
}

// kindOf returns a resource's type, or the type that a well-known module stands for.
func kindOf(n *node) string {
	switch {
	case n.Kind == "resource":
		return n.Type
	case n.Type != "":
		return n.Kind + "." + n.Type
	case n.Kind == "module":
		if kind := knownKind(n); n.Child == nil || kind == "gcloud" {
			return kind
		}
	}
	return ""
}

// is returns a test for nodes whose whole kind matches a pattern.
func is(expression string) func(*node) bool {
	whole := pattern("^(" + expression + ")$")
	var results sync.Map
	return func(n *node) bool {
		kind := kindOf(n)
		if kind == "" {
			return false
		}
		result, found := results.Load(kind)
		if !found {
			result, _ = results.LoadOrStore(kind, whole().MatchString(kind))
		}
		return result.(bool)
	}
}

var (
	isCluster = is(`google_container_cluster|aws_eks_cluster|(azurerm|digitalocean|civo)_kubernetes_cluster|` +
		`oci_containerengine_cluster|linode_lke_cluster|scaleway_k8s_cluster|ibm_container(_vpc)?_cluster|kind_cluster`)
	isGKE                = is(`google_container_cluster`)
	isNodePool           = is(`google_container_node_pool`)
	isKubernetes         = is(`kubernetes_.*|kubectl_.*|helm_release`)
	isConnection         = is(`google_service_networking_connection`)
	isProjectService     = is(`google_project_service`)
	isGate               = is(`(data\.|action\.)?readiness_.*`)
	isRelay              = is(`ephemeral\.readiness_kube_connection`)
	isKubernetesOrLookup = is(`(data\.)?kubernetes_.*|kubectl_.*|helm_release`)
	isSQL                = is(`google_sql_database_instance`)
)

func filter(nodes []*node, keep func(*node) bool) (kept []*node) {
	for _, n := range nodes {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// first returns the first node, or nil.
func first(nodes []*node) *node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}

// isWait reports whether a block does nothing but wait: a sleep, a gate, or a script that only waits.
func isWait(n *node) bool { return isTimeSleep(n) || isGate(n) || onlyWaits(n) }

func hasSecret(text string) bool { return strings.Contains(input.Redact(text), input.Redacted) }

// before returns every node that a node depends on, directly or not.
func before(n *node) []*node { return config.Walk(config.Dependencies, nil, n) }

// ownBlock returns a node or, for one in an installed module, the user's module block that leads to it.
func ownBlock(n *node) *node {
	for !n.In.Own() && n.In.Call != nil {
		n = n.In.Call
	}
	return n
}

// fullAddress returns a node's address as seen from the root module, such as module.vpc.google_compute_network.main.
func fullAddress(n *node) string {
	if n.In.Call == nil {
		return n.Address
	}
	return fullAddress(n.In.Call) + "." + n.Address
}

// fullAddresses returns the full address of each node, once. It is never nil.
func fullAddresses(nodes []*node) []string {
	names := []string{}
	for _, n := range nodes {
		names = append(names, fullAddress(n))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// addresses names the first few nodes, for a message.
func addresses(nodes []*node) string {
	var names []string
	for _, n := range nodes {
		if len(names) == 3 {
			return strings.Join(names, ", ") + " and others"
		}
		if !slices.Contains(names, n.Address) {
			names = append(names, n.Address)
		}
	}
	return strings.Join(names, ", ")
}
