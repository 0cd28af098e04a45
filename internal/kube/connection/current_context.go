package connection

import "context"

// CurrentContext returns the context that source takes from its kubeconfig files because its settings name none.
// It is "" for any other source, and while the files cannot be read.
func CurrentContext(ctx context.Context, source Source) string {
	c, ok := source.(*settingsSource)
	if !ok || len(c.files) == 0 || c.settings.ConfigContext != "" {
		return ""
	}
	kubeconfig, err := mergeKubeconfigs(ctx, c.files, "")
	if err != nil {
		return ""
	}
	return kubeconfig.CurrentContext
}
