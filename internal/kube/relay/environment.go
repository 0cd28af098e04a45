package relay

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/connection"
)

// overridingVariables are those that the helm, kubernetes and kubectl providers combine with a
// configured host, each with the provider argument that cancels it.
var overridingVariables = []struct{ name, argument string }{
	{"KUBE_PROXY_URL", "proxy_url"},
	{"KUBE_TLS_SERVER_NAME", "tls_server_name"},
	{"KUBE_USER", "username"},
	{"KUBE_PASSWORD", "password"},
}

// EnvironmentConflicts returns a sentence for each environment variable that would keep other
// providers from reaching the relay, with the fix. It never quotes a value. The relay cannot notice
// such a failure when it happens, because no request arrives.
func (r *Relay) EnvironmentConflicts(getenv func(string) string) []string {
	var conflicts []string
	for _, variable := range overridingVariables {
		if getenv(variable.name) != "" {
			conflicts = append(conflicts, fmt.Sprintf(`%s is set: give those providers %s = "".`, variable.name, variable.argument))
		}
	}
	if insecure, _ := strconv.ParseBool(getenv("KUBE_INSECURE")); insecure {
		conflicts = append(conflicts, "KUBE_INSECURE is set: give those providers insecure = false.")
	}
	// The relay asks for no client certificate, so a valid one does no harm.
	if certificate := getenv("KUBE_CLIENT_CERT_DATA"); certificate != "" {
		if _, err := tls.X509KeyPair([]byte(certificate), []byte(getenv("KUBE_CLIENT_KEY_DATA"))); err != nil {
			conflicts = append(conflicts, `KUBE_CLIENT_CERT_DATA and KUBE_CLIENT_KEY_DATA are no key pair in PEM: give those providers client_certificate = "".`)
		}
	}
	if path := getenv("KUBE_CONFIG_PATH"); path != "" {
		if problem := r.kubeconfigConflict([]string{path}, getenv); problem != "" {
			conflicts = append(conflicts, `KUBE_CONFIG_PATH names a kubeconfig that `+problem+`: give those providers config_path = "".`)
		}
	}
	if paths := getenv("KUBE_CONFIG_PATHS"); paths != "" {
		if problem := r.kubeconfigConflict(filepath.SplitList(paths), getenv); problem != "" {
			conflicts = append(conflicts, "KUBE_CONFIG_PATHS names a kubeconfig that "+problem+": unset it, since no argument of the helm provider overrides it.")
		}
	}
	return conflicts
}

// kubeconfigConflict merges the relay's outputs with kubeconfigs and the other variables as the other providers
// do, and says what is wrong with the result, if anything. client-go's errors can quote secrets, so they are left out.
func (r *Relay) kubeconfigConflict(paths []string, getenv func(string) string) string {
	for i, path := range paths {
		paths[i] = input.ExpandHome(path)
		// Reading a pipe would block, or take its content from the provider that it is meant for.
		info, err := os.Stat(paths[i])
		switch {
		case strings.HasPrefix(paths[i], "~"):
			return "is in a home folder that cannot be found"
		case err == nil && !info.Mode().IsRegular() && paths[i] != os.DevNull:
			return "is not a regular file"
		case err != nil && len(paths) == 1:
			return "does not exist"
		}
	}
	kubeconfig, err := (&clientcmd.ClientConfigLoadingRules{Precedence: paths}).Load()
	if err != nil {
		return "cannot be read or parsed"
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, "", &clientcmd.ConfigOverrides{
		ClusterInfo: clientcmdapi.Cluster{Server: r.Host, CertificateAuthorityData: []byte(r.CertificatePEM)},
		AuthInfo: clientcmdapi.AuthInfo{
			Token:                 r.Token,
			ClientCertificateData: []byte(getenv("KUBE_CLIENT_CERT_DATA")),
			ClientKeyData:         []byte(getenv("KUBE_CLIENT_KEY_DATA")),
		},
		CurrentContext: getenv("KUBE_CTX"),
		Context:        clientcmdapi.Context{AuthInfo: getenv("KUBE_CTX_AUTH_INFO"), Cluster: getenv("KUBE_CTX_CLUSTER")},
	}, nil).ClientConfig()
	if err != nil {
		return "is invalid together with the relay's token, or lacks the selected context"
	}
	return mergedConflict(config)
}

// mergedConflict says what in a client's merged settings would keep its requests from the relay, if anything.
func mergedConflict(config *rest.Config) string {
	switch {
	case config.Proxy != nil:
		return "has a proxy-url"
	case config.AuthProvider != nil:
		return "has an auth-provider"
	case config.BearerTokenFile != "":
		return "has a tokenFile"
	case config.Impersonate.UserName != "":
		return "impersonates a user"
	// client-go runs no plugin when there is a token, but it still refuses one of an unknown version.
	case config.ExecProvider != nil && connection.CheckExecAPIVersion(config.ExecProvider.APIVersion) != nil:
		return "has an exec plugin with an unsupported apiVersion"
	}
	config.ExecProvider = nil
	if _, err := rest.TLSConfigFor(config); err != nil {
		return "has an invalid client certificate, or one that KUBE_CLIENT_KEY_DATA does not match"
	}
	return ""
}
