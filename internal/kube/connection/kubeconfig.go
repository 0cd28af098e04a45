package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/program"
	"terraform-provider-readiness/internal/wait"
)

// kubeconfigFile is a kubeconfig on disk. The file is read for every request, since an apply may write it or point
// it at another cluster. It is parsed again only when its text has changed.
type kubeconfigFile struct {
	path string

	mu     sync.Mutex
	text   string
	parsed *clientcmdapi.Config
}

// load returns the file's content, which the caller must not change.
func (f *kubeconfigFile) load(ctx context.Context) (*clientcmdapi.Config, error) {
	path := input.ExpandHome(f.path)
	text, err := readFile(ctx, "kubeconfig "+path, path)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.parsed != nil && text == f.text {
		return f.parsed, nil
	}
	config, err := ParseKubeconfig(text)
	if err == nil {
		for _, cluster := range config.Clusters {
			cluster.LocationOfOrigin, cluster.CertificateAuthority = path, input.ExpandHome(cluster.CertificateAuthority)
		}
		for _, user := range config.AuthInfos {
			user.LocationOfOrigin = path
			for _, reference := range clientcmd.GetAuthInfoFileReferences(user) {
				*reference = input.ExpandHome(*reference)
			}
		}
		err = clientcmd.ResolveLocalPaths(config)
	}
	if err != nil {
		return nil, wait.Failedf("%s %s", path, err).Hintf("Check it with: kubectl config view --kubeconfig %s", path).Err(nil)
	}
	f.text, f.parsed = text, config
	return config, nil
}

// newConfigCommand returns the program for config_command. Its failure is pending, since the
// cluster that it asks about may be created later.
func newConfigCommand(argv []string) *program.Program[*clientcmdapi.Config] {
	return &program.Program[*clientcmdapi.Config]{
		Role:        "config_command",
		Argv:        append([]string{input.ExpandHome(argv[0])}, argv[1:]...),
		InstallHint: "No shell is used, so each argument is a list element of its own.",
		Failure:     wait.Pending,
		Parse: func(output string) (*clientcmdapi.Config, time.Time, error) {
			config, err := ParseKubeconfig(output)
			switch {
			case err != nil:
				err = fmt.Errorf("printed text that %w", err)
			case len(config.Clusters) == 0:
				err = errors.New("printed no kubeconfig with a cluster")
			}
			return config, time.Time{}, err
		},
	}
}

// safeToQuote matches the parts of client-go's errors that cannot hold a secret.
var safeToQuote = input.LazyRegexp(`line \d+|duplicate name "[^"]*"|illegal base64 data|cannot unmarshal \w+ into Go struct field [\w.-]+`)

// ParseKubeconfig reads a kubeconfig's text. Its error quotes no value from it.
func ParseKubeconfig(text string) (*clientcmdapi.Config, error) {
	config, err := clientcmd.Load([]byte(text))
	if err == nil {
		return config, nil
	}
	if cause := safeToQuote().FindString(err.Error()); cause != "" {
		return nil, fmt.Errorf("is not a valid kubeconfig (%s)", cause)
	}
	if runtime.IsNotRegisteredError(err) {
		return nil, errors.New(`is not a kubeconfig: its apiVersion and kind must be "v1" and "Config"`)
	}
	return nil, errors.New("is not a kubeconfig: expected only YAML or JSON with clusters, users and contexts")
}

// mergeKubeconfigs merges files as kubectl does: the first to define a name wins. A missing
// file is skipped only if the context is already chosen. Otherwise a later file could select another cluster.
func mergeKubeconfigs(ctx context.Context, files []*kubeconfigFile, contextName string) (*clientcmdapi.Config, error) {
	merged := clientcmdapi.NewConfig()
	merged.CurrentContext = contextName
	var missing error
	for _, file := range files {
		config, err := file.load(ctx)
		if errors.Is(err, fs.ErrNotExist) && merged.CurrentContext != "" {
			missing = cmp.Or(missing, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		merged.CurrentContext = cmp.Or(merged.CurrentContext, config.CurrentContext)
		addNew(merged.Contexts, config.Contexts)
		addNew(merged.Clusters, config.Clusters)
		addNew(merged.AuthInfos, config.AuthInfos)
	}
	if missing != nil && merged.Contexts[merged.CurrentContext] == nil {
		return nil, missing
	}
	return merged, nil
}

func addNew[T any](to, from map[string]*T) {
	for name, value := range from {
		if to[name] == nil {
			to[name] = value
		}
	}
}

// selectContext returns copies of the cluster and the user that the settings pick from a kubeconfig.
func (s Settings) selectContext(config *clientcmdapi.Config) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	selected := &clientcmdapi.Context{}
	if name := cmp.Or(s.ConfigContext, config.CurrentContext); name != "" {
		if selected = config.Contexts[name]; selected == nil {
			return nil, nil, missingEntry("context", name, config.Contexts)
		}
	}
	cluster, user := &clientcmdapi.Cluster{}, &clientcmdapi.AuthInfo{}
	if name := cmp.Or(s.ConfigContextCluster, selected.Cluster); name != "" {
		if cluster = config.Clusters[name]; cluster == nil {
			return nil, nil, missingEntry("cluster", name, config.Clusters)
		}
	} else if s.Host == nil {
		return nil, nil, fmt.Errorf("has no current context that names a cluster (%s)", namesOf("context", config.Contexts))
	}
	if name := cmp.Or(s.ConfigContextAuthInfo, selected.AuthInfo); name != "" {
		if user = config.AuthInfos[name]; user == nil {
			return nil, nil, missingEntry("user", name, config.AuthInfos)
		}
	}
	return cluster.DeepCopy(), user.DeepCopy(), nil
}

func missingEntry[T any](what, name string, have map[string]*T) error {
	return fmt.Errorf("has no %s %q (%s)", what, name, namesOf(what, have))
}

func namesOf[T any](what string, have map[string]*T) string {
	if len(have) == 0 {
		return "it has no " + what + "s"
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(have)) {
		names = append(names, strconv.Quote(name))
	}
	return "its " + what + "s: " + wait.SomeOf(names, 10)
}
