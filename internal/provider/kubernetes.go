package provider

import (
	"strings"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/connection"
)

type kubernetesArgs struct {
	GKE *gkeConnectionArgs `tfsdk:"gke"`

	ConfigPath            *string  `tfsdk:"config_path"`
	ConfigPaths           []string `tfsdk:"config_paths"`
	ConfigContext         string   `tfsdk:"config_context"`
	ConfigContextAuthInfo string   `tfsdk:"config_context_auth_info"`
	ConfigContextCluster  string   `tfsdk:"config_context_cluster"`
	ConfigRaw             *string  `tfsdk:"config_raw"`
	ConfigCommand         []string `tfsdk:"config_command"`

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

// kubernetesBlock is the same in the provider block and on every gate.
var kubernetesBlock = schema.Block{
	Name: "kubernetes",
	Description: "A connection to a cluster: through `gke`, a kubeconfig, `config_command` or `host`. A `kubernetes` block on a gate replaces the provider's. They are not merged. " +
		"The `KUBE_*` variables apply only to the provider's block.",
	Attributes: []schema.Attribute{
		{
			Name: "config_path", ConflictsWith: notWithGKE, Check: setting("config_path", connection.ParseConfigPath),
			Description: "The path of a kubeconfig. It is read at each check, so the same apply may write it. Or `KUBE_CONFIG_PATH`.",
		},
		{
			Name: "config_paths", Kind: schema.Strings, ConflictsWith: notWithGKE, Check: setting("config_paths", connection.ParseConfigPath),
			Description: "Paths of kubeconfigs, merged as kubectl merges them. Or `KUBE_CONFIG_PATHS`.",
		},
		{
			Name: "config_context", ConflictsWith: notWithGKE,
			Description: "The kubeconfig's context to use. Defaults to its current one. Or `KUBE_CTX`.",
		},
		{
			Name: "config_context_auth_info", ConflictsWith: notWithGKE,
			Description: "The kubeconfig's user to use in place of the context's. Or `KUBE_CTX_AUTH_INFO`.",
		},
		{
			Name: "config_context_cluster", ConflictsWith: notWithGKE,
			Description: "The kubeconfig's cluster to use in place of the context's. Or `KUBE_CTX_CLUSTER`.",
		},
		{
			Name: "config_raw", Sensitive: true, ConflictsWith: notWithGKE,
			Check:       setting("config_raw", connection.ParseKubeconfig),
			Description: "The text of a kubeconfig.",
		},
		{
			Name: "config_command", Kind: schema.Strings, Public: hidden, ConflictsWith: notWithGKE,
			Description: "A program and its arguments that prints a kubeconfig, such as `[\"aws\", \"eks\", \"update-kubeconfig\", \"--name\", \"prod\", \"--dry-run\"]`. " +
				"It runs with no shell when a request first needs it, and again after a connection failure. If it fails, the gate keeps waiting.",
		},
		{
			Name: "host", ConflictsWith: notWithGKE, Check: setting("host", connection.ParseHost),
			Description: "The API server's address. Without a scheme it means https. Or `KUBE_HOST`.",
		},
		{
			Name: "cluster_ca_certificate", ConflictsWith: notWithGKE, Check: setting("cluster_ca_certificate", input.ParseCertificates),
			Description: "The cluster's CA, as PEM or base64 of PEM. Defaults to the system's roots. Or `KUBE_CLUSTER_CA_CERT_DATA`.",
		},
		{
			Name: "tls_server_name", ConflictsWith: notWithGKE,
			Description: "The name that the server's certificate must have, if not the host's. Or `KUBE_TLS_SERVER_NAME`.",
		},
		{
			Name: "insecure", Kind: schema.Bool, ConflictsWith: notWithGKE,
			Description: "Do not verify the server's certificate. Or `KUBE_INSECURE`.",
		},
		{
			Name: "token", Role: schema.Credential, Sensitive: true, ConflictsWith: notWithGKE, Check: setting("token", connection.ParseToken),
			Description: "A bearer token. Or `KUBE_TOKEN`.",
		},
		{
			Name: "client_certificate", Role: schema.Credential, ConflictsWith: notWithGKE, Check: setting("client_certificate", input.ParseCertificates),
			Description: "A client certificate, as PEM or base64 of PEM. Or `KUBE_CLIENT_CERT_DATA`.",
		},
		{
			Name: "client_key", Role: schema.Credential, Sensitive: true, ConflictsWith: notWithGKE, Check: setting("client_key", input.ParsePrivateKey),
			Description: "Its key, as PEM or base64 of PEM. Or `KUBE_CLIENT_KEY_DATA`.",
		},
		proxyURLAttribute(setting("proxy_url", input.ParseProxy),
			"An `http://`, `https://` or `socks5://` proxy to reach the API server through. Or `KUBE_PROXY_URL`. Defaults to `HTTPS_PROXY`."),
	},
	Blocks: []schema.Block{gkeConnectionBlock, {
		Name:          "exec",
		Role:          schema.Credential,
		ConflictsWith: notWithGKE,
		Description:   "A program that prints credentials. It gets no terminal, and runs again when they expire or are refused.",
		Attributes: []schema.Attribute{
			{
				Name: "api_version", Required: true,
				Check:       setting("api_version", func(version string) (string, error) { return version, connection.CheckExecAPIVersion(version) }),
				Description: "`client.authentication.k8s.io/v1` or `client.authentication.k8s.io/v1beta1`.",
			},
			{Name: "command", Required: true, Description: "The program."},
			{Name: "args", Kind: schema.Strings, Description: "Its arguments."},
			{Name: "env", Kind: schema.StringMap, Sensitive: true, Description: "More environment variables for it."},
		},
	}},
}

var notWithGKE = []string{"gke"}

// setting returns the Check for one setting of a connection. It accepts an empty value, because a
// cluster's attributes are empty once it is gone, and a destroy must still work.
func setting[T any](name string, parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		if strings.TrimSpace(value) == "" {
			return nil
		}
		if _, err := parse(value); err != nil && !connection.IsEmptySetting(err) {
			return &connection.SettingError{Name: name, Err: err}
		}
		return nil
	}
}
