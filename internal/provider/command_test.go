//go:build acceptance

package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/nameserver"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// shellCommand returns a POSIX shell that runs script in the workspace, where tfready is the built provider.
func shellCommand(t *testing.T, w *cli.Workspace, script string) *exec.Cmd {
	t.Helper()
	program, err := tools.Readiness()
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.Symlink(program, filepath.Join(bin, "tfready")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", script)
	cmd.Dir = w.Dir
	cmd.Env = append(w.Command(t.Context()).Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}

type shellResult struct {
	status         int
	stdout, stderr string
}

func runInShell(t *testing.T, w *cli.Workspace, script string) shellResult {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := shellCommand(t, w, script)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run() // The exit status tells.
	return shellResult{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// printedCommand returns the command with which a gate's message must end.
func printedCommand(t *testing.T, d cli.Diagnostic) string {
	t.Helper()
	last := d.Detail[strings.LastIndex(d.Detail, "\n")+1:]
	if !strings.HasPrefix(last, "  tfready wait ") || !strings.HasSuffix(last, " -once") {
		t.Fatalf("the message does not end with a command:\n%s", d)
	}
	return last
}

func TestTheCommandAndTheDataSourceAgreeOnEveryGate(t *testing.T) {
	t.Parallel()
	w := releasedWorld(t, cli.Terraform)
	site := newLifecycleSite(t)
	site.set(http.StatusServiceUnavailable, "/down")
	grpcAddress, _ := serveHealth(t)
	_, port, _ := net.SplitHostPort(grpcAddress)
	const (
		cluster    = `kubernetes {` + "\n" + `gke { cluster = "projects/demo-project/locations/us-central1-a/clusters/main" }` + "\n}\n"
		inReleased = cluster + `namespace = "released"` + "\n"
		notes      = `yaml = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {colour: green}}"` + "\n"
	)
	// Each body has one place to fill: with the first word the gate is ready, and with the second it is not.
	// The printed command leaves secret out, so the test gives that in a file.
	table := map[string]struct{ body, secret, ready, notReady string }{
		"backend_service": {body: `backend_service = "projects/demo-project/global/backendServices/web"` + "\nmin_healthy = %s", ready: "1", notReady: "2"},
		"compute_unused":  {body: `resources = ["projects/demo-project/zones/us-central1-a/networkEndpointGroups/web"]` + "\nignore = [%s]", ready: `"backendServices/*"`},
		"gke_cluster":     {body: `cluster = "main"` + "\n" + `location = "us-central1-a"` + "\nnode_pools = [%q]", ready: "web", notReady: "other"},
		"gke_fleet":       {body: `location = "global"` + "\n" + `features = ["servicemesh"]` + "\nmembership = %q", ready: "main", notReady: "other"},
		"gke_neg":         {body: inReleased + `service = "front"` + "\nport = %s", ready: "80", notReady: "81"},
		"google_access":   {body: `project = %q` + "\n" + `permissions = ["compute.networks.get"]`, ready: "demo-project", notReady: "no-such-project"},
		"google_resource": {
			body:   `service = "redis"` + "\n" + `name = "projects/demo-project/locations/us-central1/instances/%s"` + "\n" + `query = { view = "FULL" }`,
			secret: `outputs = { port = "object.port" }`, ready: "cache", notReady: "other",
		},
		"network_peering": {body: `network = "main"` + "\nreserved_ranges = [%q]", ready: "services", notReady: "other"},
		"sql_instance":    {body: `instance = %q`, ready: "db", notReady: "other"},
		"helm_release":    {body: inReleased + `name = "shop"` + "\nrevision = %s", ready: "1", notReady: "2"},
		"kube_admission":  {body: inReleased, secret: fmt.Sprintf(notes, "sample") + `ready_when = "object.data.colour == '%s'"`, ready: "green", notReady: "red"},
		"kube_endpoint": {
			body:  cluster + "api_resources = [%q]\npermission {\nverb = \"get\"\nresource = \"pods\"\n}\npermission {\nverb = \"*\"\nresource = \"nodes\"\n}",
			ready: "v1/Pod", notReady: "example.com/v1/Missing",
		},
		"kube_gone":     {body: inReleased + `api_version = "v1"` + "\n" + `kind = "ConfigMap"` + "\nlabel_selector = %q", ready: "app in (a, b)"},
		"kube_manifest": {body: inReleased, secret: notes, ready: "notes", notReady: "other"},
		"kube_object": {
			body:   inReleased + `api_version = "v1"` + "\n" + `kind = "ConfigMap"` + "\nname = %q",
			secret: `outputs = { colour = "object.data.colour" }`, ready: "notes", notReady: "other",
		},
		"dns": {
			body:  `name = "app.test"` + "\n" + `nameservers = ["` + nameserver.Start(t, "app.test. 60 IN A 127.0.0.7").Address + `"]` + "\nexpected = [%q]",
			ready: "127.0.0.7", notReady: "127.0.0.8",
		},
		"grpc": {body: `address = "` + grpcAddress + `"` + "\nplaintext = true\n%s", notReady: `service = "other"`},
		"http": {body: `url = "` + site.url + `/%s"` + "\nstatus_codes = [200, 204]", secret: `outputs = { status = "json.status" }`, ready: "up", notReady: "down"},
		"tcp":  {body: `host = %q` + "\nport = " + port, ready: "127.0.0.1", notReady: "127.0.0.2"},
	}
	if len(table) != len(gates) {
		t.Fatalf("the table has %d of %d gates", len(table), len(gates))
	}
	fill := func(text, word string) string {
		return strings.NewReplacer("%s", word, "%q", fmt.Sprintf("%q", word)).Replace(text) + "\n"
	}
	config := `provider "readiness" {` + "\n" + `google { project = "demo-project" }` + "\n}\n"
	for name, row := range table {
		for label, word := range map[string]string{"ready": row.ready, "not_ready": row.notReady} {
			config += fmt.Sprintf("data \"readiness_%s\" %q {\n%s%son_timeout = \"warn\"\ntimeouts { read = \"0s\" }\n}\n",
				name, label, fill(row.body, word), fill(row.secret, word))
		}
	}
	w.Config(config)
	apply := w.Apply()
	state := w.State()
	delete(w.Env, "GOOGLE_PROJECT")

	for _, name := range slices.Sorted(maps.Keys(table)) {
		row := table[name]
		compare := func(label string, wantStatus int, command, file string) shellResult {
			w.Write("gate.hcl", file)
			got := runInShell(t, w, command+" -f gate.hcl -format=json")
			var outputs map[string]json.RawMessage
			if err := json.Unmarshal([]byte(got.stdout), &outputs); err != nil || got.status != wantStatus || string(outputs["ready"]) != fmt.Sprint(wantStatus == 0) {
				t.Errorf("%s: got %+v, want the status %d", command, got, wantStatus)
			}
			saved := state.Resources["data.readiness_"+name+"."+label]
			for _, a := range Commands()[slices.IndexFunc(Commands(), func(c Command) bool { return c.Name == name })].Schema.Attributes {
				value, given := outputs[a.Name]
				if text := ""; json.Unmarshal(value, &text) == nil && string(value) != "null" {
					value = []byte(text)
				}
				varies := a.Name == "ready_at" || a.Name == "waited_seconds"
				if given != (a.IsOutput() && !a.Sensitive) || (given && !varies && string(value) != saved[a.Name]) {
					t.Errorf("%s, %s: the command gives %s = %s, and the data source %s", name, label, a.Name, value, saved[a.Name])
				}
			}
			return got
		}
		compare("ready", 0, "tfready wait "+name+" -google.project=demo-project -once", fill(row.body, row.ready)+fill(row.secret, row.ready))

		warning := apply.WantWarning("data.readiness_"+name+".not_ready", "Checked once")
		got := compare("not_ready", 1, printedCommand(t, warning), fill(row.secret, row.notReady))
		_, reason, _ := strings.Cut(warning.Detail, "Checked once: ")
		reason, _, _ = strings.Cut(reason, "\n")
		if !strings.Contains(got.stderr, "Error: "+warning.Summary+"\n") || !strings.Contains(got.stderr, reason) {
			t.Errorf("%s: the data source says\n%s\nand the command\n%s", name, warning, got.stderr)
		}
	}
}

func TestTheCommandInAnErrorRepeatsItsCheck(t *testing.T) {
	t.Parallel()
	const path = `/it's "$HOME" $(touch oops) ` + "`x`" + `\`
	cluster, w, site := controlplane.Shared(t), cli.Terraform.Workspace(t), newLifecycleSite(t)
	token := controlplane.UniqueName()
	cluster.AddToken(token, "deployer", controlplane.AdminGroup)
	w.Setenv("KUBE_HOST", "https://"+cluster.Address)
	w.Setenv("KUBE_CLUSTER_CA_CERT_DATA", cluster.CAPEM)
	w.Setenv("KUBE_TOKEN", token)
	w.Setenv("READINESS_TIMEOUT", "1s")
	w.Setenv("TF_VAR_value", path+"\ttab\nline")
	w.Configf(`
variable "value" {}
resource "readiness_dns" "text" {
  name        = "app.test"
  type        = "TXT"
  expected    = [replace(split("\t", var.value)[0], "/[\"\\\\]/", "")]
  nameservers = [%q]
}
resource "readiness_http" "secrets" {
  url             = "%s/down?key=hidden-query"
  request_headers = { X-Key = "hidden-header" }
  ready_when      = "json.status == 'hidden-word'"
}
resource "readiness_kube_endpoint" "program" {
  stable_for = "0s"
  kubernetes { config_command = ["false", "-p", "hidden-password"] }
}
resource "readiness_kube_object" "missing" {
  api_version    = "v1"
  kind           = "ConfigMap"
  label_selector = "app in (a, b),!old"
}`, nameserver.Start(t, `app.test. 60 IN TXT "other"`).Address, site.url)
	result := w.TryApply()
	for _, name := range []string{"KUBE_HOST", "KUBE_CLUSTER_CA_CERT_DATA", "KUBE_TOKEN"} {
		w.Unsetenv(name)
	}
	if strings.Contains(result.Stdout+result.Progress, "hidden-") || strings.Contains(result.Stdout, token) {
		t.Errorf("a secret is in\n%s", result.Outcome)
	}
	result.WantError("readiness_http.secrets", "-request_headers", "-ready_when", "part of -url", " -url="+site.url+"/down ")

	got := runInShell(t, w, "set -- "+printedCommand(t, result.WantError("readiness_dns.text"))+`; printf '%s\n' "$@"; "$@"`)
	if want := "\n-expected=/it's $HOME $(touch oops) `x`\n"; got.status != 1 || !strings.Contains(got.stdout, want) {
		t.Errorf("got %+v, want the argument %q", got, want)
	}

	missing := result.WantError("readiness_kube_object.missing", "Cluster: https://"+cluster.Address, "(-kubernetes.token)", "READINESS_TIMEOUT")
	got = runInShell(t, w, "KUBE_TOKEN="+token+printedCommand(t, missing))
	if got.status != 1 || !strings.Contains(got.stderr, "app in (a, b),!old") || !strings.Contains(got.stderr, "] pending: ") {
		t.Errorf("got %+v", got)
	}
	result.WantError("readiness_kube_endpoint.program", "(-kubernetes.config_command)", " -kubernetes.config_path=PATH_OF_A_KUBECONFIG ")
}

func TestTheCommandUsesKubectlsContextAndNamesIt(t *testing.T) {
	t.Parallel()
	cluster, w := controlplane.Shared(t), cli.Terraform.Workspace(t)
	const command = "tfready wait kube-object --api-version v1 --kind=Namespace -name=default"
	if got := runInShell(t, w, command); got.status != 2 || !strings.Contains(got.stderr, "set KUBECONFIG") {
		t.Errorf("with no kubeconfig: got %+v", got)
	}

	token := controlplane.UniqueName()
	cluster.AddToken(token, "deployer", controlplane.AdminGroup)
	w.Setenv("KUBECONFIG", "no-such-file:"+w.Write("config", fmt.Sprintf(`
current-context: prod
clusters: [{name: c, cluster: {server: "https://%s", insecure-skip-tls-verify: true}}]
users: [{name: u, user: {token: %s}}, {name: nobody, user: {token: wrong}}]
contexts: [{name: prod, context: {cluster: c, user: u}}, {name: other, context: {cluster: c, user: nobody}}]`, cluster.Address, token)))
	// The exit status must mean ready, so the command does not skip.
	w.Setenv("READINESS_SKIP_WAITS", "1")
	got := runInShell(t, w, command)
	if first, _, _ := strings.Cut(got.stderr, "\n"); got.status != 0 || got.stdout != "" || !strings.Contains(first, "config#prod [") {
		t.Errorf("got %+v", got)
	}
	w.Setenv("READINESS_PROGRESS_FORMAT", "json")
	got = runInShell(t, w, command+" -kubernetes.config_context=other -once")
	if got.status != 1 || !strings.Contains(got.stderr, `config#other","elapsed_seconds":`) || !strings.Contains(got.stderr, `"state":"denied"`) {
		t.Errorf("got %+v", got)
	}
}

func TestAnInterruptEndsTheCommandWith130(t *testing.T) {
	t.Parallel()
	site := newLifecycleSite(t)
	site.set(hangs, "/")
	cmd := shellCommand(t, cli.Terraform.Workspace(t), "exec tfready wait http -url="+site.url+"/")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for !site.checked("/")() && t.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v", err)
	}
}

func TestAWrongFlagGetsTheMessageOfAPlan(t *testing.T) {
	t.Parallel()
	w, site := cli.Terraform.Workspace(t), newLifecycleSite(t)
	url := site.url + "/"
	cases := []struct{ gate, body, flags string }{
		{"http", `url = "` + url + `"` + "\n" + `metod = "GET"`, "-url=" + url + " -metod=GET"},
		{"http", ``, ""},
		{"http", `url = "` + url + `"` + "\n" + `method = "PUT"`, "-url=" + url + " -method PUT"},
		{"http", `url = "` + url + `"` + "\n" + `status_codes = [200, 99]`, "-url=" + url + " -status_codes=200 -status-codes=99"},
		{"http", `url = "` + url + `"` + "\n" + `status_codes = []`, "-url=" + url + " -status_codes="},
		{"http", `url = "` + url + `"` + "\n" + `request_body = "x"`, "-url=" + url + " -request_body=x"},
		{"http", `url = "` + url + `"` + "\n" + `insecure = "maybe"`, "-url=" + url + " -insecure=maybe"},
		{"tcp", `host = "localhost"` + "\n" + `port = "http"`, "-host=localhost -port=http"},
		{"kube_endpoint", "kubernetes {\ngke {}\n}", "-kubernetes.gke.project=demo-project"},
		{"kube_endpoint", "kubernets {}", "-kubernets.host=localhost"},
	}
	for i, tc := range cases {
		w.Write(fmt.Sprintf("%d.tf", i), fmt.Sprintf("data \"readiness_%s\" \"case%d\" {\n%s\n}", tc.gate, i, tc.body))
	}
	plan := w.Validate()
	for i, tc := range cases {
		want := plan.WantError(fmt.Sprintf(" of %d.tf", i))
		got := runInShell(t, w, "tfready wait "+tc.gate+" "+tc.flags)
		if got.status != 2 || !strings.Contains(got.stderr, "Error: "+want.Summary+"\n\n"+want.Detail+"\n") {
			t.Errorf("%s: got %+v, want\n%s", tc.flags, got, want)
		}
	}
	if checks := site.takeChecks(); len(checks) > 0 {
		t.Errorf("it checked: %v", checks)
	}
}
