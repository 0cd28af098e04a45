package provider

import (
	"sync"

	"terraform-provider-readiness/internal/kube/relay"
)

// openRelays lists the relays that are open in this process, so that the ephemeral resource's Close and an
// interrupt can find them.
var openRelays = relaySet{byHost: map[string]*relay.Relay{}}

type relaySet struct {
	mu     sync.Mutex
	byHost map[string]*relay.Relay
	// interrupted says that the user has pressed Ctrl-C, which also applies to relays that open later.
	interrupted bool
}

func (s *relaySet) add(r *relay.Relay) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byHost[r.Host] = r
	if s.interrupted {
		r.Interrupt()
	}
}

// take removes a relay and returns it, or nil.
func (s *relaySet) take(host string) *relay.Relay {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.byHost[host]
	delete(s.byHost, host)
	return r
}

// interrupt ends the holds of the relays that are open now.
func (s *relaySet) interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.byHost {
		r.Interrupt()
	}
}

// interruptFromNowOn is interrupt for a process whose run is over.
func (s *relaySet) interruptFromNowOn() {
	s.mu.Lock()
	s.interrupted = true
	s.mu.Unlock()
	s.interrupt()
}
