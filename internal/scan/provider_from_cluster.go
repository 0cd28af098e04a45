package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

func isKubernetesProvider(n *node) bool {
	return slices.Contains([]string{"kubernetes", "helm", "kubectl"}, n.Name)
}

// providersFedFrom returns the providers that the relay rule reports for a cluster.
func providersFedFrom(r root, cluster *node) []*node {
	return filter(r.Providers, func(n *node) bool {
		reported := n.In.Own() && !slices.Contains(n.Ignored, relayRule) && !slices.Contains(r.disabled, relayRule)
		return reported && isKubernetesProvider(n) && sourceOf(n, isCluster) == cluster
	})
}

func usersOfProviders(r root, providers []*node) []*node {
	if len(providers) == 0 {
		return nil
	}
	return filter(r.Nodes, func(n *node) bool {
		if mayHoldKubernetes(n) {
			return slices.Contains(providers, kubernetesProviderOf(n)) && !slices.ContainsFunc(providers, func(p *node) bool { return slices.Contains(before(p), n) }) &&
				mayBeKubernetesModule().MatchString(n.Keyword("source")+n.Get("providers").Text())
		}
		return n.Type != "" && slices.Contains(providers, n.Provider)
	})
}

var mayBeKubernetesModule = pattern(`(?i)kube|k8s|helm|addon|eks|aks|gke|workload-identity`)

// providersFromClusters gives one finding for each cluster and module, with one relay for all of its providers.
func providersFromClusters(r root) (found []advice) {
	for _, cluster := range filter(r.Nodes, isCluster) {
		var byModule ordered[*config.Instance, *node]
		for _, provider := range providersFedFrom(r, cluster) {
			byModule.add(provider.In, provider)
		}
		for _, in := range byModule.keys {
			found = append(found, adviseOnRelay(r, cluster, byModule.values[in]))
		}
	}
	return found
}

func adviseOnRelay(r root, cluster *node, providers []*node) advice {
	users := usersOfProviders(r, providers)
	a := advice{at: providers[0], resources: slices.Concat(providers, users)}
	relay := newGate("kube_connection", a.at)
	relay.mode, relay.name = "ephemeral", cmp.Or(holderIn(a.at.In, cluster), cluster).Name
	plain := relay.plainConnection(cluster, connectionOf(a.at), a.at.In)
	relay.kubernetes = append([]string{"# Plain values only: no reference to the cluster, not even through a local."}, plain...)
	a.gates = []*gate{relay}
	a.needsReview(`the providers now connect through a relay on the runner, with the credentials of provider "readiness"`)
	a.needsReview(commandCaveats(cluster)...)

	// Until now the providers' own references ordered these after the cluster.
	gated := after(certainDependents, waitsFor(withoutProviders, cluster, namersOf(r, cluster))...)
	ungated := filter(users, func(n *node) bool { return !gated[n] })
	a.message = fmt.Sprintf("%s takes its connection from %s. In a plan that replaces the cluster those values are unknown, so the provider "+
		"connects to localhost or to another cluster. Add the relay, which needs Terraform 1.10 or OpenTofu 1.11, and take host, token and "+
		"cluster_ca_certificate from it.", addresses(providers), cluster.Address)
	if len(ungated) > 0 {
		a.message += " The provider then no longer orders anything after the cluster, so also add the gate, and make these depend on it: " +
			strings.Join(fullAddresses(ungated), ", ") + "."
		g := a.gateCluster(cluster, ungated)
		if g.kind == "kube_endpoint" {
			g.kubernetes = plain
		}
	}
	afterCluster := after(withoutProviders, append(users, cluster)...)
	if unread := filter(r.Nodes, func(n *node) bool {
		return mayHoldKubernetes(n) && !afterCluster[n] && !slices.Contains(users, n) && !slices.Contains(before(cluster), n)
	}); len(unread) > 0 {
		a.needsReview(addresses(unread) + " is not installed, and has to depend on the cluster's gate if it uses these providers")
	}
	// A new cluster is empty. replace_triggered_by reaches only the resources of its own module.
	var rebuilt []*node
	if cluster.Kind == "resource" && cluster.Repetition() == "" && cluster.In == a.at.In {
		rebuilt = filter(users, func(n *node) bool { return n.Kind == "resource" && n.In == cluster.In })
	}
	if len(rebuilt) < len(filter(users, isKubernetes)) {
		a.needsReview(`after a cluster is replaced, resources in other modules come back only in a second apply, unless they get replace_triggered_by as in docs/guides/relay.md`)
	}
	a.touches = slices.Concat(providers, rebuilt)
	a.write = func(w *writer) {
		for _, provider := range providers {
			w.pointAtRelay(provider, relay.address())
		}
		for _, n := range rebuilt {
			w.addItem(n, cluster.Address+".id", "lifecycle", "replace_triggered_by")
		}
	}
	return a
}

// pointAtRelay replaces the connection of a provider block, and keeps its other arguments and its comments. It sets no
// argument against KUBE_* variables: older providers lack those arguments, and the relay refuses to open under such a variable.
func (w *writer) pointAtRelay(provider *node, relay string) {
	added := fmt.Sprintf("host = %[1]s.host\ncluster_ca_certificate = %[1]s.cluster_ca_certificate\ntoken = %[1]s.token\n", relay)
	if provider.Name == "kubectl" {
		added += "load_config_file = false\n"
	}

	settings := provider.Get()
	if provider.Name == "helm" {
		settings = provider.Get("kubernetes")
	}
	span := settings.Span()
	var kept strings.Builder
	if arguments := settings.Arguments(); len(arguments) > 0 && strings.Contains(span.String(), "\n") {
		slices.SortFunc(arguments, func(a, b config.Argument) int { return a.Value.Span().Start - b.Value.Span().Start })
		done := span.Start + 1
		for _, argument := range arguments {
			isExec := argument.Name == "dynamic" && argument.Value.Get("exec").IsWritten()
			if isExec || slices.Contains(kubernetesArguments, argument.Name) || slices.Contains([]string{"username", "password", "load_config_file"}, argument.Name) {
				removed := argument.Span()
				if strings.HasPrefix(string(span.File.Text[removed.End:span.End]), ",") {
					removed.End++
				}
				removed = wholeLines(removed)
				kept.Write(span.File.Text[done:max(removed.Start, done)])
				done = removed.End
			}
		}
		kept.Write(span.File.Text[done : span.End-1])
	}
	body := added
	if rest := strings.TrimSpace(kept.String()); rest != "" {
		body = rest + "\n\n" + added
	}
	indent, _ := indentAt(span.File, span.Start)
	text := strings.ReplaceAll("{\n"+formatBody(body)+"}", "\n", "\n"+indent)
	w.replace(span, strings.ReplaceAll(text, "\n"+indent+"\n", "\n\n"))
}
