package controlplane

import (
	"encoding/base64"
	"fmt"

	"k8s.io/client-go/rest"
)

// Connection is what a client needs to reach a cluster, in each form that one takes.
type Connection struct {
	// Host is a URL, such as https://127.0.0.1:12345.
	Host  string
	CAPEM string
	// Token is a bearer token.
	Token string
}

// Config returns new settings for client-go, with its throttle off.
func (c Connection) Config() *rest.Config {
	return &rest.Config{
		Host:            c.Host,
		BearerToken:     c.Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: []byte(c.CAPEM)},
		QPS:             -1,
	}
}

// Kubeconfig returns a kubeconfig whose one cluster, user and context are all called "sandbox".
func (c Connection) Kubeconfig() []byte {
	return fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: sandbox
contexts:
- name: sandbox
  context: {cluster: sandbox, user: sandbox}
clusters:
- name: sandbox
  cluster: {server: %q, certificate-authority-data: %q}
users:
- name: sandbox
  user: {token: %q}
`, c.Host, base64.StdEncoding.EncodeToString([]byte(c.CAPEM)), c.Token)
}

// Arguments returns host, cluster_ca_certificate and token as lines of HCL, which suit this
// provider and the kubernetes, helm and kubectl providers alike.
func (c Connection) Arguments() string {
	return fmt.Sprintf("\nhost = %q\ncluster_ca_certificate = %q\ntoken = %q\n", c.Host, c.CAPEM, c.Token)
}

// Block returns Arguments inside a kubernetes block, for this provider or one of its gates.
func (c Connection) Block() string {
	return "\nkubernetes {" + c.Arguments() + "}\n"
}
