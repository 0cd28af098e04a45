package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
)

// plainConnection returns the lines of a kubernetes block that names a cluster without referring to it.
func (g *gate) plainConnection(cluster *node, settings config.Value, in *config.Instance) (lines []string) {
	plain := func(values ...config.Value) string {
		for _, v := range values {
			if v.IsSet() {
				return cmp.Or(v.PlainSource(in), quote(placeholder))
			}
		}
		return ""
	}
	name := cmp.Or(plain(cluster.Get("cluster_name"), cluster.Get("name")), quote(placeholder))
	if proxy := plain(settings.Get("proxy_url")); proxy != "" && proxy != `""` {
		lines = append(lines, "proxy_url = "+proxy)
	}
	var command []string
	flag := func(name, value string) {
		if value != "" {
			command = append(command, quote(name), value)
		}
	}
	switch kindOf(cluster) {
	case "google_container_cluster":
		g.google = cluster
		google := providerOf(cluster, "google")
		location := plain(cluster.Get("location"), cluster.Get("region"), argumentOf(google, "region"), argumentOf(google, "zone"))
		if regional, _ := cluster.Get("regional").Literal(); cluster.Get("regional").IsSet() && regional != "true" {
			location = cmp.Or(plain(cluster.Get("zones")), `["`+placeholder+`"]`) + "[0]"
		}
		lines = append(lines, "gke {", "cluster = "+name, "location = "+cmp.Or(location, quote(placeholder)))
		if project := plain(cluster.Get("project"), cluster.Get("project_id"), argumentOf(google, "project")); project != "" {
			lines = append(lines, "project = "+project)
		}
		return slices.Concat(lines, endpointOf(settings), []string{"}"})
	case "aws_eks_cluster":
		aws := providerOf(cluster, "aws")
		command = []string{`"aws"`, `"eks"`, `"update-kubeconfig"`, `"--name"`, name}
		flag("--region", plain(cluster.Get("region"), argumentOf(aws, "region")))
		flag("--profile", plain(argumentOf(aws, "profile")))
		flag("--role-arn", plain(argumentOf(aws, "assume_role", "role_arn")))
		command = append(command, `"--dry-run"`)
	case "azurerm_kubernetes_cluster":
		command = []string{`"az"`, `"aks"`, `"get-credentials"`, `"--name"`, name}
		flag("--resource-group", cmp.Or(plain(cluster.Get("resource_group_name")), quote(placeholder)))
		flag("--subscription", plain(argumentOf(providerOf(cluster, "azurerm"), "subscription_id")))
		if strings.Contains(settings.Get("host").Trace().Text, "admin") {
			command = append(command, `"--admin"`)
		}
		flag("--file", `"-"`)
		if exec := settings.Get("exec"); exec.IsSet() {
			// The kubeconfig of a cluster with Entra ID would ask for a login.
			lines = append(lines, "exec {")
			for _, argument := range exec.Arguments() {
				lines = append(lines, argument.Name+" = "+cmp.Or(plain(argument.Value), "null"))
			}
			lines = append(lines, "}")
		}
	default:
		lines = append(lines, "# A program that prints the cluster's kubeconfig.")
		command = []string{quote(placeholder)}
	}
	return append(lines, "config_command = ["+strings.Join(command, ", ")+"]")
}

// commandCaveats says what a plain connection to a cluster needs of the runner.
func commandCaveats(cluster *node) []string {
	if isGKE(cluster) {
		return nil
	}
	return []string{"the runner needs the cloud's command-line program, signed in as the cluster's provider is"}
}
