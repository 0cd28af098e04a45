package provider

import (
	"sync"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp"
)

// host is the provider data that gates and ephemeral resources receive.
type host = gate.Host[*env]

// settings is one configured provider block, shared by all of its gates.
type settings struct {
	args                         providerArgs
	googleKnown, kubernetesKnown schema.Knownness
	// inShell makes kubectl's current context the connection where none is given.
	inShell bool

	mu     sync.Mutex
	shared map[sharedKey]any // filled and read only by share, which knows each value's type
}

// env is one gate's view of the settings. It notes which of them the gate uses, since only those
// decide whether the gate may check its target and whether it is replaced.
type env struct {
	settings  *settings
	knownness schema.Knownness
	warnings  []func() string
	// cluster and googleClient are nil until the gate asks for them.
	cluster      *usedCluster
	googleClient *gcp.Client
}

// Knownness implements gate.Env.
func (e *env) Knownness() schema.Knownness { return e.knownness }

// addWarning has the gate show a warning after its wait or refresh, unless warning then returns "".
func (e *env) addWarning(warning func() string) { e.warnings = append(e.warnings, warning) }

// Warnings implements gate.Env.
func (e *env) Warnings() []string {
	var texts []string
	for _, warning := range e.warnings {
		if text := warning(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// providerGoogle returns the provider's google block, which is nil if there is none.
func (e *env) providerGoogle() *googleArgs {
	e.knownness = max(e.knownness, e.settings.googleKnown)
	return e.settings.args.Google
}

// providerKubernetes returns the provider's kubernetes block, which is nil if there is none.
func (e *env) providerKubernetes() *kubernetesArgs {
	e.knownness = max(e.knownness, e.settings.kubernetesKnown)
	return e.settings.args.Kubernetes
}

// sharedKey names something that the gates of one provider have in common.
type sharedKey struct{ kind, name string }

// share returns the value kept under key, which build makes the first time. Gates share clients
// in this way, and with them tokens and connections. build must do no I/O, and may call share.
func share[T any](e *env, key sharedKey, build func() (T, error)) (T, error) {
	s := e.settings
	s.mu.Lock()
	once, ok := s.shared[key].(func() (T, error))
	if !ok {
		once = sync.OnceValues(build)
		if s.shared == nil {
			s.shared = map[sharedKey]any{}
		}
		s.shared[key] = once
	}
	s.mu.Unlock()
	return once()
}
