package connection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/program"
	"terraform-provider-readiness/internal/wait"
)

const (
	execV1      = "client.authentication.k8s.io/v1"
	execV1beta1 = "client.authentication.k8s.io/v1beta1"
)

// CheckExecAPIVersion refuses an unsupported version of the plugin protocol.
func CheckExecAPIVersion(version string) error {
	if version != execV1 && version != execV1beta1 {
		return errors.New("must be " + execV1 + " or " + execV1beta1)
	}
	return nil
}

// plugin is a credential plugin: a program that prints an ExecCredential.
type plugin = program.Program[*clientauthv1.ExecCredentialStatus]

// pluginCache keeps a Source's plugin, and so its credential, while its settings stay the same.
type pluginCache struct {
	mu      sync.Mutex
	current *plugin
}

// authenticate adds the credential of config's plugin to config. It leaves config.ExecProvider
// set, so that Fingerprint changes when the plugin does.
func (c *pluginCache) authenticate(ctx context.Context, config *rest.Config) error {
	info, err := execInfo(config)
	if err != nil {
		return wait.Failedf("the cluster's settings cannot be passed to its credential plugin").Err(nil)
	}
	p := c.reuse(newPlugin(config.ExecProvider, info))
	run, err := p.Result(ctx)
	if err != nil {
		return err
	}
	config.CertData, config.KeyData = []byte(run.Value.ClientCertificateData), []byte(run.Value.ClientKeyData)
	config.Wrap(Bearer(func(ctx context.Context) (string, func(int), error) {
		run, err := p.Result(ctx)
		if err != nil {
			return "", nil, err
		}
		return run.Value.Token, func(code int) {
			if code == http.StatusUnauthorized {
				p.Discard(run)
			}
		}, nil
	}))
	return nil
}

// reuse returns the current plugin if it runs the same command as p, and otherwise replaces it by p.
func (c *pluginCache) reuse(p *plugin) *plugin {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || !slices.Equal(c.current.Argv, p.Argv) || !slices.Equal(c.current.Env, p.Env) {
		c.current = p
	}
	return c.current
}

func newPlugin(config *clientcmdapi.ExecConfig, info string) *plugin {
	var env []string
	for _, variable := range config.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return &plugin{
		Role:        "credential plugin",
		Argv:        append([]string{config.Command}, config.Args...),
		Env:         append(env, "KUBERNETES_EXEC_INFO="+info),
		InstallHint: "Its arguments go in args. " + config.InstallHint,
		Failure:     wait.Denied,
		Parse:       parseCredential,
	}
}

// execInfo returns the value of KUBERNETES_EXEC_INFO, which is a plugin's input.
func execInfo(config *rest.Config) (string, error) {
	info := clientauthv1.ExecCredential{TypeMeta: metav1.TypeMeta{APIVersion: config.ExecProvider.APIVersion, Kind: "ExecCredential"}}
	if config.ExecProvider.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return "", err
		}
		info.Spec.Cluster = &clientauthv1.Cluster{}
		if err := clientauthv1.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, info.Spec.Cluster, nil); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(info)
	return string(data), err
}

// parseCredential reads a plugin's output, which may be JSON or YAML.
func parseCredential(output string) (status *clientauthv1.ExecCredentialStatus, expires time.Time, err error) {
	var printed clientauthv1.ExecCredential
	err = yaml.Unmarshal([]byte(output), &printed)
	if status = printed.Status; err != nil || status == nil || (status.Token == "" && status.ClientKeyData == "") {
		return nil, expires, errors.New("printed no ExecCredential with a token or a key")
	}
	if status.Token, err = ParseToken(status.Token); err != nil {
		return nil, expires, fmt.Errorf("printed a token that %w", err)
	}
	input.AddSecret(status.Token)
	if status.ExpirationTimestamp != nil {
		expires = status.ExpirationTimestamp.Time
	}
	return status, expires, nil
}
