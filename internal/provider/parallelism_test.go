//go:build acceptance

package provider

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

// slotsConfig has ten gates on pages that the maker brings about, after some earlier work.
const slotsConfig = `
resource "readiness_http" "earlier_work" {
  url           = "%[1]s/earlier"
  poll_interval = "50ms"
}
resource "readiness_http" "maker" {
  url        = "%[1]s/make"
  depends_on = [readiness_http.earlier_work]
}
resource "readiness_http" "gate" {
  count         = 10
  url           = "%[1]s/page/${count.index}"
  poll_interval = "200ms"
  depends_on    = [%[2]s]
}`

// slotsSite ends the earlier work once so many gates are waiting.
type slotsSite struct {
	mu           sync.Mutex
	waitingGates int
	asked        map[string]bool
	made         bool
	released     string
}

func (s *slotsSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ready bool
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/page/"):
		s.asked[path], ready = true, s.made || path == s.released
	case path == "/make":
		s.made, ready = true, true
	default:
		ready = len(s.asked) >= s.waitingGates
	}
	if !ready {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func slotsWorkspace(t *testing.T, c cli.CLI, waitingGates int, dependsOn string) (*cli.Workspace, *slotsSite) {
	site := &slotsSite{waitingGates: waitingGates, asked: map[string]bool{}}
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	w := c.Workspace(t)
	w.Configf(slotsConfig, server.URL, dependsOn)
	return w, site
}

func TestTenWaitingGatesKeepTheirTargetsFromStarting(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		// The earlier work keeps its slot until the CLI's log shows that every gate has one or is in the queue.
		w, site := slotsWorkspace(t, c, math.MaxInt, "")
		w.Setenv("TF_LOG_CORE", "trace")
		w.Setenv("TF_LOG_PATH", w.Write("cli.log", ""))
		queued := regexp.MustCompile(`vertex "readiness_http\.gate\[\d\]": starting visit \(\*\w+\.NodeApplyableResourceInstance\)`)
		apply := w.StartApply()
		apply.AwaitProgress("/page/", "pending")
		apply.Await("ten gates to ask for a slot", func() bool { return len(queued.FindAllString(w.Read("cli.log"), -1)) == 10 })
		site.mu.Lock()
		site.waitingGates = 9
		site.mu.Unlock()
		for i := range 10 {
			apply.AwaitProgress(fmt.Sprintf("/page/%d ", i), "pending")
		}
		site.mu.Lock()
		site.released = "/page/0"
		site.mu.Unlock()
		apply.Wait().WantSuccess().WantOrder("readiness_http.gate[0]", "readiness_http.maker")
	})
}

func TestGatesThatDependOnTheirTargetsLeaveThemASlot(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, _ := slotsWorkspace(t, c, 0, "readiness_http.maker")
		if progress := w.Apply().Progress; strings.Contains(progress, "pending") {
			t.Errorf("a gate held a slot before its target was made:\n%s", progress)
		}
	})
}

func TestOneSlotMoreThanWaitingGatesIsEnough(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		w, _ := slotsWorkspace(t, c, 10, "")
		w.Apply("-parallelism=11")
	})
}
