//go:build acceptance

package scenario

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"

	"golang.org/x/net/websocket"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/kube/relay"
	"terraform-provider-readiness/internal/sandbox/controlplane"
)

func TestAWebSocketWatchGoesThroughTheRelay(t *testing.T) {
	t.Parallel()
	cluster := controlplane.Shared(t)
	opened, err := relay.Open(kubetest.MustSource(t, kubetest.SettingsFor(cluster.Connection)), relay.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()

	address := strings.Replace(opened.Host, "https", "wss", 1) + "/api/v1/namespaces/" + cluster.Namespace + "/configmaps?watch=true&resourceVersion=0"
	config, err := websocket.NewConfig(address, opened.Host)
	if err != nil {
		t.Fatal(err)
	}
	config.Header.Set("Authorization", "Bearer "+opened.Token)
	config.TlsConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	config.TlsConfig.RootCAs.AppendCertsFromPEM([]byte(opened.CertificatePEM))
	watch, err := config.DialContext(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Close()

	cluster.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: watched}}")
	var event string
	if err := websocket.Message.Receive(watch, &event); err != nil || !strings.Contains(event, `"watched"`) {
		t.Errorf("got %q and %v, want the new object", event, err)
	}
}
