package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"terraform-provider-readiness/internal/wait"
)

// SweepPolicy gives Google the time that it needs to delete a cluster and a network.
var SweepPolicy = wait.Policy{Timeout: 30 * time.Minute, PollInterval: 15 * time.Second, DenialGrace: time.Minute, FailFast: true}

// Sweep deletes what is selected, and returns once a complete listing shows none of it. It repeats
// the delete of whatever is still there, so it need not track operations. It writes its progress to log.
func (p *Project) Sweep(ctx context.Context, selected Selector, policy wait.Policy, log io.Writer) error {
	probe := func(ctx context.Context) (struct{}, wait.Verdict) {
		found, err := p.leftovers(ctx, selected)
		if err != nil {
			return struct{}{}, wait.VerdictOf(err)
		}
		if len(found) == 0 {
			return struct{}{}, wait.Readyf("nothing is left")
		}
		reasons := make([]string, len(found))
		for i, l := range found {
			reasons[i] = "deleting " + l.name
			if err := p.delete(ctx, l); err != nil {
				reasons[i] += ": " + err.Error()
			}
		}
		return struct{}{}, wait.Pendingf("%s", strings.Join(reasons, "; "))
	}
	_, err := wait.Until(ctx, policy, wait.Probes[struct{}]{Probe: probe, CheckTimeout: 2 * time.Minute}, func(change wait.Change) {
		fmt.Fprintln(log, change.Reason)
	})
	return err
}

// delete sends its own request, since the provider's client only reads.
func (p *Project) delete(ctx context.Context, l leftover) error {
	token, err := p.client.Token(ctx)
	if err != nil {
		return err
	}
	base := cmp.Or(p.endpoints[l.service], l.service.DefaultEndpoint())
	if l.service == fleetAPI {
		base, _ = p.client.RootURL(fleetAPI)
	}
	request, err := http.NewRequestWithContext(ctx, l.method, base+l.path, strings.NewReader(l.body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	// An error response and a failed operation both put their message here.
	var answer struct{ Error struct{ Message string } }
	_ = json.NewDecoder(response.Body).Decode(&answer) // Without a message, the HTTP status is reported.
	if response.StatusCode != http.StatusOK || answer.Error.Message != "" {
		return errors.New(cmp.Or(answer.Error.Message, response.Status))
	}
	return nil
}
