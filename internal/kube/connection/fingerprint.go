package connection

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
)

// SameSettings reports whether two configs from one Source are equivalent, so that a connection made for one can
// be used for the other.
func SameSettings(a, b *rest.Config) bool { return Fingerprint(a) == Fingerprint(b) }

// Fingerprint is a hash of the settings that a connection depends on.
func Fingerprint(config *rest.Config) [sha256.Size]byte {
	var proxy *url.URL
	if config.Proxy != nil {
		if address, err := ParseHost(config.Host); err == nil {
			proxy, _ = config.Proxy(&http.Request{URL: address})
		}
	}
	// ExecConfig's own String method hides the arguments and the environment.
	var plugin string
	if exec := config.ExecProvider; exec != nil {
		plugin = fmt.Sprintf("%q %q %q %q %t %v", exec.APIVersion, exec.Command, exec.Args, exec.Env, exec.ProvideClusterInfo, exec.Config)
	}
	text := fmt.Appendf(nil, "%q %q %t %q %q %q %q %v", config.Host, config.ServerName, config.Insecure,
		config.Username, config.Password, config.Impersonate, plugin, proxy)
	// These are long, and a length separates them more cheaply than quoting does.
	for _, data := range [][]byte{config.CAData, config.CertData, config.KeyData, []byte(config.BearerToken)} {
		text = fmt.Appendf(text, " %d:%s", len(data), data)
	}
	return sha256.Sum256(text)
}
