package provider

import (
	"context"
	"errors"
	"os"
	"slices"

	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-readiness/internal/kube/connection"
)

var errNoKubeconfig = errors.New("no connection is given, and kubectl has no kubeconfig here: " +
	"set KUBECONFIG, or pass -kubernetes.config_path, -kubernetes.gke.cluster or -kubernetes.host")

// withKubectlContext gives settings that name no cluster the one that kubectl would use. It fixes the context
// now, so that "kubectl config use-context" in another terminal does not move a running wait.
func withKubectlContext(settings connection.Settings) (connection.Settings, error) {
	settings.ConfigPaths = slices.DeleteFunc(clientcmd.NewDefaultClientConfigLoadingRules().GetLoadingPrecedence(), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	if len(settings.ConfigPaths) == 0 {
		return settings, errNoKubeconfig
	}
	source, err := connection.NewSource(settings)
	if err == nil && settings.ConfigContext == "" {
		ctx, cancel := context.WithTimeout(context.Background(), contextReadTimeout)
		defer cancel()
		settings.ConfigContext = connection.CurrentContext(ctx, source)
	}
	return settings, err
}
