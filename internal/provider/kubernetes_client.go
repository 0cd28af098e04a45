package provider

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/connection"
)

// kubeSource returns the gate's own connection, or the provider's if own is nil.
func (e *env) kubeSource(own *kubernetesArgs) (connection.Source, error) {
	client, err := e.kubeClient(own)
	if err != nil {
		return nil, err
	}
	return client.Source(), nil
}

// kubeClient returns the client for the gate's own connection, or for the provider's if own is nil. Gates with
// equal settings share one client.
func (e *env) kubeClient(own *kubernetesArgs) (*kube.Client, error) {
	if own != nil {
		client, err := e.connect(*own, e.variablesFor(*own))
		if errors.Is(err, connection.ErrNoConnection) {
			err = errors.New("the block names no cluster: give it gke, config_path, config_command or host, or remove it to use the provider's")
		} else if invalid, ok := errors.AsType[*connection.SettingError](err); ok {
			err = schema.On(invalid.Name, invalid)
		}
		return client, schema.On("kubernetes", err)
	}
	client, err := e.connect(schema.Or(e.providerKubernetes(), kubernetesArgs{}), os.Getenv)
	switch {
	case err == nil:
		e.cluster.fromProvider = true
		return client, nil
	case errors.Is(err, errNoKubeconfig):
		return nil, err
	case errors.Is(err, connection.ErrNoConnection):
		return nil, fmt.Errorf("%w: add a kubernetes block here or to the readiness provider, or set KUBE_CONFIG_PATH. "+
			"KUBECONFIG and ~/.kube/config are not used by default", err)
	default:
		// Only the text is kept, since the attribute that it names belongs to the provider block.
		return nil, errors.New("in the readiness provider's kubernetes block or its KUBE_* variables, " + err.Error())
	}
}

// variablesFor returns the KUBE_* variables that apply to a gate's own block. In Terraform none does. In a shell, where
// flags are no place for credentials, a host that has none takes them from there.
func (e *env) variablesFor(own kubernetesArgs) func(string) string {
	needsCredentials := e.settings.inShell && own.Host != nil && own.Token == "" && own.ClientKey == "" && own.Exec == nil
	return func(name string) string {
		// KUBE_HOST keeps another cluster's credentials from being sent.
		if needsCredentials && slices.Contains([]string{"KUBE_HOST", "KUBE_TOKEN", "KUBE_CLIENT_CERT_DATA", "KUBE_CLIENT_KEY_DATA"}, name) {
			return os.Getenv(name)
		}
		return ""
	}
}

func (e *env) connect(args kubernetesArgs, getenv func(string) string) (*kube.Client, error) {
	if args.GKE != nil {
		api, name, err := e.gkeCluster(*args.GKE)
		if err != nil {
			return nil, schema.On("gke", err)
		}
		args.ProxyURL = cmp.Or(args.ProxyURL, getenv("KUBE_PROXY_URL"))
		return shareClient(e, args, func() (connection.Source, error) { return newGKESource(api, name, args.GKE.Endpoint, args.ProxyURL) })
	}
	settings, err := args.settings().WithEnvironment(getenv)
	if err == nil && e.settings.inShell && !settings.NamesCluster() {
		settings, err = withKubectlContext(settings)
	}
	if err != nil {
		return nil, err
	}
	return shareClient(e, kubernetesArgsOf(settings), func() (connection.Source, error) { return connection.NewSource(settings) })
}

func shareClient(e *env, args kubernetesArgs, newSource func() (connection.Source, error)) (*kube.Client, error) {
	described, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(described)
	client, err := share(e, sharedKey{kind: "kubernetes", name: string(digest[:])}, func() (*kube.Client, error) {
		source, err := newSource()
		if err != nil {
			return nil, err
		}
		return kube.NewClient(source), nil
	})
	if err == nil {
		e.cluster = &usedCluster{client: client, args: args}
		e.addWarning(func() string { return connection.WarningOf(client.Source()) })
	}
	return client, err
}

func (a kubernetesArgs) settings() connection.Settings {
	return connection.Settings{
		Host: a.Host, ConfigPath: a.ConfigPath, ConfigRaw: a.ConfigRaw, ConfigPaths: a.ConfigPaths, ConfigCommand: a.ConfigCommand,
		ConfigContext: a.ConfigContext, ConfigContextAuthInfo: a.ConfigContextAuthInfo, ConfigContextCluster: a.ConfigContextCluster,
		ClusterCACertificate: a.ClusterCACertificate, TLSServerName: a.TLSServerName, Insecure: a.Insecure,
		Token: a.Token, ClientCertificate: a.ClientCertificate, ClientKey: a.ClientKey,
		Exec: (*connection.Exec)(a.Exec), ProxyURL: a.ProxyURL,
	}
}

// kubernetesArgsOf is the reverse of kubernetesArgs.settings.
func kubernetesArgsOf(s connection.Settings) kubernetesArgs {
	return kubernetesArgs{
		Host: s.Host, ConfigPath: s.ConfigPath, ConfigRaw: s.ConfigRaw, ConfigPaths: s.ConfigPaths, ConfigCommand: s.ConfigCommand,
		ConfigContext: s.ConfigContext, ConfigContextAuthInfo: s.ConfigContextAuthInfo, ConfigContextCluster: s.ConfigContextCluster,
		ClusterCACertificate: s.ClusterCACertificate, TLSServerName: s.TLSServerName, Insecure: s.Insecure,
		Token: s.Token, ClientCertificate: s.ClientCertificate, ClientKey: s.ClientKey,
		Exec: (*execArgs)(s.Exec), ProxyURL: s.ProxyURL,
	}
}
