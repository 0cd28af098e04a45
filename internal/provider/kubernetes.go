package provider

import "terraform-provider-readiness/internal/gate"

type kubernetesArgs struct {
	GKE *gkeConnectionArgs `tfsdk:"gke"`

	ConfigPath            *string  `tfsdk:"config_path"`
	ConfigPaths           []string `tfsdk:"config_paths"`
	ConfigContext         string   `tfsdk:"config_context"`
	ConfigContextAuthInfo string   `tfsdk:"config_context_auth_info"`
	ConfigContextCluster  string   `tfsdk:"config_context_cluster"`
	ConfigRaw             *string  `tfsdk:"config_raw"`

	Host                 *string   `tfsdk:"host"`
	ClusterCACertificate string    `tfsdk:"cluster_ca_certificate"`
	TLSServerName        string    `tfsdk:"tls_server_name"`
	Insecure             *bool     `tfsdk:"insecure"`
	Token                string    `tfsdk:"token"`
	ClientCertificate    string    `tfsdk:"client_certificate"`
	ClientKey            string    `tfsdk:"client_key"`
	Exec                 *execArgs `tfsdk:"exec"`

	ProxyURL string `tfsdk:"proxy_url"`
}

type execArgs struct {
	APIVersion string            `tfsdk:"api_version"`
	Command    string            `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
}

// kubernetesBlock has one shape in the provider block and on every gate.
var kubernetesBlock = gate.Block{
	Name:        "kubernetes",
	Description: "A connection to a cluster: through `gke`, a kubeconfig, or `host`. A gate's own replaces the provider's whole.",
	Attributes: []gate.Attribute{
		{Name: "config_path", Description: "The path of a kubeconfig."},
		{Name: "config_paths", Kind: gate.Strings, Description: "Paths of kubeconfigs to merge."},
		{Name: "config_context", Description: "The kubeconfig's context to use."},
		{Name: "config_context_auth_info", Description: "The kubeconfig's user to use."},
		{Name: "config_context_cluster", Description: "The kubeconfig's cluster to use."},
		{Name: "config_raw", Sensitive: true, Description: "The text of a kubeconfig."},
		{Name: "host", Description: "The API server's address. Without a scheme it means https."},
		{Name: "cluster_ca_certificate", Description: "The cluster's CA, as PEM or base64 of PEM."},
		{Name: "tls_server_name", Description: "The name that the server's certificate must have."},
		{Name: "insecure", Kind: gate.Bool, Description: "Do not verify the server's certificate."},
		{Name: "token", Role: gate.Credential, Sensitive: true, Description: "A bearer token."},
		{Name: "client_certificate", Role: gate.Credential, Description: "A client certificate, as PEM or base64 of PEM."},
		{Name: "client_key", Role: gate.Credential, Sensitive: true, Description: "Its key, as PEM or base64 of PEM."},
		{Name: "proxy_url", Description: "A proxy to connect through."},
	},
	Blocks: []gate.Block{gkeConnectionBlock, {
		Name:        "exec",
		Role:        gate.Credential,
		Description: "A program that prints credentials.",
		Attributes: []gate.Attribute{
			{Name: "api_version", Required: true, Description: "The version of ExecCredential that it speaks."},
			{Name: "command", Required: true, Description: "The program."},
			{Name: "args", Kind: gate.Strings, Description: "Its arguments."},
			{Name: "env", Kind: gate.StringMap, Sensitive: true, Description: "More environment variables for it."},
		},
	}},
}
