package connection

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/program"
	"terraform-provider-readiness/internal/wait"
)

// settingsSource is the Source for Settings.
type settingsSource struct {
	settings  Settings
	overrides overrides
	plugin    pluginCache
	cache     configCache

	// The kubeconfig comes from exactly one of these. With direct settings alone, raw is empty.
	raw     *clientcmdapi.Config
	files   []*kubeconfigFile
	command *program.Program[*clientcmdapi.Config]
}

// NewSource checks the settings and returns their Source. The error is ErrNoConnection or a
// *SettingError. There is no fallback to localhost, a Pod's service account or a default kubeconfig.
func NewSource(settings Settings) (Source, error) {
	if err := settings.checkLocation(); err != nil {
		return nil, err
	}
	direct, err := settings.overrides()
	if err != nil {
		return nil, err
	}
	source := &settingsSource{settings: settings, overrides: direct}
	for _, path := range settings.paths() {
		source.files = append(source.files, &kubeconfigFile{path: path})
	}
	if len(settings.ConfigCommand) > 0 {
		source.command = newConfigCommand(settings.ConfigCommand)
	}
	if len(source.files) > 0 || source.command != nil {
		return source, nil
	}
	source.raw = clientcmdapi.NewConfig()
	if trimmed(settings.ConfigRaw) != "" {
		if source.raw, err = ParseKubeconfig(*settings.ConfigRaw); err != nil {
			return nil, &SettingError{"config_raw", err}
		}
	}
	cluster, _, err := settings.selectContext(source.raw)
	if err != nil {
		return nil, &SettingError{"config_raw", err}
	}
	if direct.host == "" {
		if _, err := ParseHost(cluster.Server); err != nil {
			return nil, &SettingError{"config_raw", fmt.Errorf("names a server that %w", err)}
		}
	}
	return source, nil
}

// Forget makes config_command run again. Nothing else needs resetting: kubeconfig files are read for each request,
// and a plugin's credential is dropped when the server rejects it.
func (c *settingsSource) Forget() {
	if c.command != nil {
		c.command.Discard(nil)
	}
}

func (c *settingsSource) String() string {
	if c.overrides.host != "" {
		return c.overrides.host
	}
	if c.raw != nil {
		// NewSource has already checked the context and the host, so neither call fails.
		cluster, _, _ := c.settings.selectContext(c.raw)
		host, _ := ParseHost(cluster.Server)
		return host.String()
	}
	name := strings.Join(c.settings.paths(), ",")
	if c.command != nil {
		name = "config_command:" + filepath.Base(program.Name(c.command.Argv[0]))
	}
	switch {
	case c.settings.ConfigContextCluster != "":
		return name + "#" + c.settings.ConfigContextCluster
	case c.settings.ConfigContext != "":
		return name + "#" + c.settings.ConfigContext
	default:
		return name
	}
}

func (c *settingsSource) Config(ctx context.Context) (*rest.Config, error) {
	cluster, user, err := c.clusterAndUser(ctx)
	if err != nil {
		return nil, err
	}
	c.overrides.apply(cluster, user)
	if err := inlineFiles(ctx, cluster, user); err != nil {
		return nil, err
	}
	if err := checkOIDCToken(user, time.Now()); err != nil {
		c.Forget()
		return nil, err
	}
	config, err := c.cache.restConfig(cluster, user)
	if err != nil && c.command != nil {
		// A cloud may list a cluster before it has an address.
		c.Forget()
		return nil, wait.Pendingf("the kubeconfig from %s cannot be used: %s", c.command, err).Hintf(program.RunByHandHint).Err(nil)
	}
	if err != nil {
		return nil, wait.Failedf("the kubeconfig for %s cannot be used: %s", c, err).Err(nil)
	}
	if config.ExecProvider != nil {
		if err := c.plugin.authenticate(ctx, config); err != nil {
			return nil, err
		}
	}
	return config, nil
}

// clusterAndUser returns copies of the selected entries of the current kubeconfig.
func (c *settingsSource) clusterAndUser(ctx context.Context) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	kubeconfig, origin := c.raw, strings.Join(c.settings.paths(), ", ")
	if c.command != nil {
		run, err := c.command.Result(ctx)
		if err != nil {
			return nil, nil, err
		}
		kubeconfig, origin = run.Value, "from "+c.command.String()
	} else if kubeconfig == nil {
		var err error
		if kubeconfig, err = mergeKubeconfigs(ctx, c.files, c.settings.ConfigContext); err != nil {
			return nil, nil, err
		}
	}
	cluster, user, err := c.settings.selectContext(kubeconfig)
	if err != nil {
		c.Forget()
		return nil, nil, wait.Pendingf("kubeconfig %s %s", origin, err).
			Hintf("Set config_context to one of its contexts. If this apply adds the context, make the gate depend on the resource that adds it.").Err(nil)
	}
	return cluster, user, nil
}

// inlineFiles replaces the file paths in a kubeconfig's cluster and user by the files' contents. A changed file
// then changes the Fingerprint, and client-go starts no goroutine to reload it.
func inlineFiles(ctx context.Context, cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) error {
	token := []byte(user.Token)
	for _, file := range []struct {
		what, inline string
		path         *string
		data         *[]byte
	}{
		{"certificate-authority " + cluster.CertificateAuthority, "certificate-authority-data", &cluster.CertificateAuthority, &cluster.CertificateAuthorityData},
		{"client-certificate " + user.ClientCertificate, "client-certificate-data", &user.ClientCertificate, &user.ClientCertificateData},
		// These paths are not named, since each may be the secret itself, put in the wrong field.
		{"client-key file", "client-key-data", &user.ClientKey, &user.ClientKeyData},
		{"tokenFile", "token", &user.TokenFile, &token},
	} {
		if *file.path == "" {
			continue
		}
		text, err := readFile(ctx, "the kubeconfig's "+file.what, *file.path)
		if err == nil {
			*file.data = []byte(text)
		} else if len(*file.data) == 0 {
			verdict := wait.VerdictOf(err)
			verdict.Hint = strings.TrimSpace(verdict.Hint + " That field takes a path: the value itself goes in " + file.inline + ".")
			return verdict.Err(err)
		}
		*file.path = ""
	}
	user.Token = string(token)
	// Inline data is often base64 of a file, with that file's byte order mark.
	for _, data := range []*[]byte{&cluster.CertificateAuthorityData, &user.ClientCertificateData, &user.ClientKeyData} {
		*data = []byte(input.Text(*data))
	}
	return nil
}

func restConfig(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) (*rest.Config, error) {
	host, err := ParseHost(cluster.Server)
	if err != nil {
		return nil, fmt.Errorf("its server %w", err)
	}
	if err := prepareUser(user); err != nil {
		return nil, err
	}
	// client-go's error for a bad proxy would quote its password.
	proxy := cluster.ProxyURL
	cluster.Server, cluster.ProxyURL = host.String(), ""

	const name = "chosen"
	config, err := clientcmd.NewNonInteractiveClientConfig(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:  map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
	}, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New(wait.OneLine(err.Error()))
	}
	if proxy != "" {
		proxyURL, err := input.ParseProxy(proxy)
		if err != nil {
			return nil, fmt.Errorf("its proxy-url %w", err)
		}
		config.Proxy = http.ProxyURL(proxyURL)
	}
	return config, nil
}

func prepareUser(user *clientcmdapi.AuthInfo) error {
	if provider := user.AuthProvider; provider != nil {
		if provider.Name != "oidc" {
			return fmt.Errorf("auth-provider %q is not supported; use an exec plugin", provider.Name)
		}
		user.Token, user.AuthProvider = provider.Config["id-token"], nil
	}
	var err error
	if user.Token, err = ParseToken(user.Token); err != nil {
		return fmt.Errorf("its token %w", err)
	}
	input.AddSecret(user.Token)
	if user.Password != "" {
		input.AddSecret(user.Password)
		input.AddSecret(base64.StdEncoding.EncodeToString([]byte(user.Username + ":" + user.Password)))
	}
	// As in kubectl, a fixed credential takes precedence over a plugin.
	if user.Token != "" || len(user.ClientCertificateData) > 0 || user.Username != "" {
		user.Exec = nil
	}
	if user.Exec != nil {
		user.Exec.InteractiveMode = clientcmdapi.NeverExecInteractiveMode
		if err := CheckExecAPIVersion(user.Exec.APIVersion); err != nil {
			return fmt.Errorf("its exec apiVersion %w", err)
		}
	}
	return nil
}
