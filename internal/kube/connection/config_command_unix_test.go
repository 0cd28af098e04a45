//go:build unix

package connection_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/kube/endpoint"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func runsIn(file string) int {
	runs, _ := os.ReadFile(file)
	return len(runs)
}

func TestConfigCommandRunsWhenNeededAndAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runs := filepath.Join(dir, "runs")
	source := kubetest.MustSource(t, connection.Settings{ConfigCommand: []string{"sh", "-c", `echo >> "$1/runs"; cat "$1/config"`, "hunter2", dir}})
	probe := endpoint.Endpoint{}.Probe(source).Check
	if source.String() != "config_command:sh" || runsIn(runs) != 0 {
		t.Errorf("%s ran %d times before any request", source, runsIn(runs))
	}
	waittest.Want(t, kubetest.CheckWith(t, probe), wait.Pending, `config_command "sh" failed: exit status 1`, "!hunter2")

	first := kubetest.FakeServer(t, kubetest.Healthy())
	kubetest.WriteFile(t, dir, "config", string(first.Kubeconfig()))
	kubetest.Eventually(t, probe, wait.Ready)
	before := runsIn(runs)
	waittest.Want(t, kubetest.CheckWith(t, probe), wait.Ready)
	if runsIn(runs) != before {
		t.Error("it ran again while the connection worked")
	}

	// The first cluster stops answering. The second one's gateway outlives it.
	second, third := kubetest.FakeServer(t, kubetest.Healthy()), kubetest.FakeServer(t, kubetest.Healthy())
	kubetest.WriteFile(t, dir, "config", string(second.Kubeconfig()))
	first.Down()
	kubetest.Eventually(t, probe, wait.Ready)
	kubetest.WriteFile(t, dir, "config", string(third.Kubeconfig()))
	second.Handle(kubetest.Answers{})
	kubetest.Eventually(t, probe, wait.Ready)
}

func TestConfigCommandsThatGiveNoConnection(t *testing.T) {
	script := func(mode os.FileMode) []string {
		path := filepath.Join(t.TempDir(), "script")
		if err := os.WriteFile(path, []byte("echo hunter2\n"), mode); err != nil {
			t.Fatal(err)
		}
		return []string{path}
	}
	for name, tc := range map[string]struct {
		argv  []string
		state wait.State
		want  string
	}{
		"not found":       {[]string{"no-such-program --token hunter2"}, wait.Failed, "No shell is used"},
		"a whole line":    {[]string{"/dev/null/program --token a/hunter2"}, wait.Pending, `"/dev/null/program" failed: not a directory`},
		"not executable":  {script(0o600), wait.Failed, "chmod +x"},
		"no #! line":      {script(0o700), wait.Failed, "#! line"},
		"no output":       {[]string{"true"}, wait.Pending, "printed no kubeconfig"},
		"other output":    {[]string{"echo", "hunter2"}, wait.Pending, "is not a kubeconfig"},
		"no address yet":  {[]string{"echo", kubeconfigOf("a", "")}, wait.Pending, "has no host name"},
		"endless output":  {[]string{"yes", "hunter2"}, wait.Failed, "printed more than 16 MiB"},
		"a failed login":  {[]string{"sh", "-c", "echo hunter2 >&2; exit 255"}, wait.Pending, "exit status 255"},
		"no such context": {[]string{"echo", strings.Replace(kubeconfigOf("a", "https://a"), "current-context: a", "current-context: b", 1)}, wait.Pending, `has no context "b"`},
	} {
		t.Run(name, func(t *testing.T) {
			waittest.Want(t, kubetest.CheckEndpoint(t, connection.Settings{ConfigCommand: tc.argv}), tc.state, tc.want, "!hunter2")
			if name := kubetest.MustSource(t, connection.Settings{ConfigCommand: tc.argv}).String(); strings.Contains(name, "hunter2") {
				t.Errorf("the cluster is called %q", name)
			}
		})
	}
}

func TestAPluginThatIsAWholeCommandLineIsNamedWithoutItsArguments(t *testing.T) {
	settings := connection.Settings{Host: new("127.0.0.1:1"), Exec: &connection.Exec{APIVersion: execV1, Command: "no-such-program --token hunter2"}}
	waittest.Want(t, kubetest.CheckEndpoint(t, settings), wait.Failed, `credential plugin "no-such-program" was not found`, "!hunter2")
}

func TestConfigCommandTakesAContextAndOverrides(t *testing.T) {
	text := strings.Replace(kubeconfigOf("a", "https://a"), "current-context: a", "", 1)
	config := configOf(t, connection.Settings{ConfigCommand: []string{"echo", text}, ConfigContext: "a", Token: "$(mine)"})
	if config.Host != "https://a" || config.BearerToken != "$(mine)" {
		t.Errorf("got %s %s", config.Host, config.BearerToken)
	}
}

func TestAProgramThatIsOfNoUseIsBackedOff(t *testing.T) {
	t.Parallel()
	front := kubetest.FakeServer(t, controlplane.Refuse(401))
	for name, text := range map[string]string{
		"fails":           "exit 1",
		"is rejected":     `echo '{"status": {"token": "t"}}'`,
		"already expired": `echo '{"status": {"token": "t", "expirationTimestamp": "2001-01-01T00:00:00Z"}}'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runs := filepath.Join(t.TempDir(), "runs")
			settings := kubetest.SettingsFor(front.Connection)
			settings.Token, settings.Exec = "", script(`echo >> "$RUNS"; `+text, map[string]string{"RUNS": runs})
			client := kube.NewClient(kubetest.MustSource(t, settings))
			defer client.Disconnect()
			start := time.Now()
			var gates sync.WaitGroup
			for range 5 {
				gates.Go(func() {
					for range 20 {
						if client.Readyz(t.Context()) == nil {
							t.Error("the check passed")
						}
					}
				})
			}
			gates.Wait()
			if most := 2 + int(time.Since(start)/(250*time.Millisecond)); runsIn(runs) < 2 || runsIn(runs) > most {
				t.Errorf("100 checks ran it %d times, want 2 to %d", runsIn(runs), most)
			}
		})
	}
}

func TestARewrittenPluginReplacesTheOldIdentity(t *testing.T) {
	dir := t.TempDir()
	front := kubetest.FakeServer(t, nil)
	client := kube.NewClient(kubetest.MustSource(t, connection.Settings{ConfigPath: new(filepath.Join(dir, "config")), ClusterCACertificate: front.CAPEM}))
	defer client.Disconnect()
	var fingerprints [][32]byte
	for _, token := range []string{"first", "second"} {
		exec := `exec: {apiVersion: ` + execV1 + `, command: printenv, args: [OUT], env: [{name: OUT, value: 'status: {token: ` + token + `}'}]}`
		kubetest.WriteFile(t, dir, "config", strings.Replace(kubeconfigOf("a", front.Host), "token: token-a", exec, 1))
		config, err := client.Source().Config(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		fingerprints = append(fingerprints, connection.Fingerprint(config))
		// A 403, unlike a 401, does not make the client reconnect.
		front.Handle(forbidAllBut(token))
		if _, err := client.CheckAccess(t.Context()); err != nil {
			t.Errorf("as %s: %v", token, err)
		}
	}
	if fingerprints[0] == fingerprints[1] {
		t.Error("the relay would keep its old connection")
	}
}

func TestTokensFromAnySourceAreRedacted(t *testing.T) {
	dir := t.TempDir()
	kubetest.WriteFile(t, dir, "token", "from-a-file\n")
	for secret, user := range map[string]string{
		"from-the-config":      "token: from-the-config",
		"from-a-file":          "tokenFile: token",
		"from-a-program":       `exec: {apiVersion: ` + execV1 + `, command: echo, args: ['status: {token: from-a-program}']}`,
		"from-a-provider":      "auth-provider: {name: oidc, config: {id-token: from-a-provider}}",
		"a-password":           "username: me, password: a-password",
		"bWU6YS1wYXNzd29yZA==": "username: me, password: a-password",
	} {
		configOf(t, connection.Settings{ConfigPath: new(kubetest.WriteFile(t, dir, "config", strings.Replace(kubeconfigOf("a", "https://a"), "token: token-a", user, 1)))})
		// The secret lies across the point at which a long message is cut.
		verdict := apiserver.JudgeAnswer("a", "/", 500, []byte(`{"kind": "Status", "message": "`+strings.Repeat("a ", 296)+secret+`"}`))
		waittest.Want(t, verdict, wait.Pending, "!"+secret[:6])
		if got := input.Redact("got " + secret); got != "got "+input.Redacted {
			t.Error(got)
		}
	}
}

func TestAKubeconfigAndATokenFileThatArePipes(t *testing.T) {
	dir := t.TempDir()
	front := kubetest.FakeServer(t, kubetest.OnlyFor(func() string { return "piped" }, kubetest.Healthy()))
	probe := endpoint.Endpoint{}.Probe(kubetest.MustSource(t, connection.Settings{ConfigPath: new(filepath.Join(dir, "config")), ClusterCACertificate: front.CAPEM}))
	for _, name := range []string{"config", "token"} {
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	_, verdict := probe.Check(interrupted)
	waittest.Want(t, verdict, wait.Pending, "config is a pipe")

	kubetest.WriteFile(t, dir, "config", strings.Replace(kubeconfigOf("a", front.Host), "token: token-a", "tokenFile: token", 1))
	go func() { _ = os.WriteFile(filepath.Join(dir, "token"), []byte("piped"), 0o600) }() // The checks below fail if this does.
	for range 2 {
		waittest.Want(t, kubetest.CheckWith(t, probe.Check), wait.Ready)
	}
}

func forbidAllBut(token string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		kubetest.Healthy().ServeHTTP(w, r)
	})
}
