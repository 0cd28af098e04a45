//go:build acceptance

package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
)

// creationsFile gets a line each time that the target is created.
const creationsFile = "creations"

// stackSettings is what the steps change in the configuration.
type stackSettings struct {
	name, trigger, release, dependents int
	warn                               bool
	// failBefore and failAfter make a resource on that side of the gate fail.
	failBefore, failAfter bool
}

const modelStack = `
provider "readiness" {
  google {
    project             = "demo-project"
    access_token        = "made-up"
    sql_custom_endpoint = "%[1]s/sql/v1beta4/"
  }
}
resource "terraform_data" "target" {
  input            = "db%[2]d"
  triggers_replace = [%[2]d, %[3]d]
  provisioner "local-exec" { command = "echo >>` + creationsFile + `" }
}
resource "terraform_data" "before" {
  triggers_replace = %[4]d
  depends_on       = [terraform_data.target]
  provisioner "local-exec" { command = "exit %[4]d" }
}
%[5]s
resource "terraform_data" "after" {
  triggers_replace = %[6]d
  depends_on       = [%[7]s]
  provisioner "local-exec" { command = "exit %[6]d" }
}
resource "terraform_data" "dependent" {
  count      = %[8]d
  input      = [%[3]d, %[9]s]
  depends_on = [terraform_data.after]
  lifecycle { create_before_destroy = %[10]t }
}
output "address" { value = %[9]s }
`

const modelHTTPGate = `resource "readiness_http" "gate" {
  url         = "%s/db%d"
  failed_when = "status == 500"
  outputs     = { ip = "json.ip" }
`

const modelSQLGate = `resource "readiness_sql_instance" "gate" {
  instance            = "db%[2]d"
  wait_for_operations = false
`

func (s stackShape) gateAddress() string {
	if s.sql {
		return "readiness_sql_instance.gate"
	}
	return "readiness_http.gate"
}

func (s stackShape) config(url string, settings stackSettings) string {
	gate, address, trigger, onTimeout := modelHTTPGate, `.values["ip"]`, "id", "null"
	if s.sql {
		gate, address = modelSQLGate, ".private_ip_address"
	}
	if s.writeOnly {
		gate += `  request_headers_wo = { X-Key = "made-up" }` + "\n"
	}
	if s.triggerByName {
		trigger = "output"
	}
	if settings.warn {
		onTimeout = `"warn"`
	}
	gate = fmt.Sprintf(gate, url, settings.name) + fmt.Sprintf(`  triggers   = [terraform_data.target.%s, %d]
  on_timeout = %s
  depends_on = [terraform_data.before]
}`, trigger, settings.trigger, onTimeout)
	exitStatus := map[bool]int{true: 1}
	return fmt.Sprintf(modelStack, url, settings.name, settings.release, exitStatus[settings.failBefore], gate, exitStatus[settings.failAfter],
		s.gateAddress(), 1+settings.dependents, s.gateAddress()+address, s.createBeforeDestroy)
}

// The states of the target. One that is down fails at once, so that no step depends on a timeout.
const (
	targetUp int32 = iota
	targetDown
	targetStarting
)

// modelTarget is a site and a Cloud SQL instance in one. Each time that it is created it has another address.
type modelTarget struct {
	url   string
	dir   string
	state atomic.Int32
}

func newModelTarget(t *testing.T, w *cli.Workspace) *modelTarget {
	target := &modelTarget{dir: w.Dir}
	server := httptest.NewServer(target)
	t.Cleanup(server.Close)
	target.url = server.URL
	return target
}

// creations counts how often the target has been created.
func (m *modelTarget) creations() int {
	content, _ := os.ReadFile(filepath.Join(m.dir, creationsFile))
	return len(content)
}

func (m *modelTarget) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	state, creation := m.state.Load(), m.creations()
	switch {
	case strings.HasSuffix(r.URL.Path, "/operations"):
		fmt.Fprint(w, `{}`)
	case strings.HasPrefix(r.URL.Path, "/sql/"):
		fmt.Fprintf(w, `{"state": %q, "createTime": "2026-01-01T00:00:%02dZ", "connectionName": "demo-project:us-central1:db",
			"ipAddresses": [{"type": "PRIVATE", "ipAddress": "127.0.1.%[2]d"}]}`, []string{"RUNNABLE", "FAILED", "PENDING_CREATE"}[state], creation)
	default:
		w.WriteHeader([]int{http.StatusOK, http.StatusInternalServerError, http.StatusServiceUnavailable}[state])
		fmt.Fprintf(w, `{"ip": "127.0.1.%d"}`, creation)
	}
}
