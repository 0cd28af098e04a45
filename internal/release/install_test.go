//go:build acceptance

package release

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/child"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

const (
	version  = "0.3.0"
	project  = "terraform-provider-readiness"
	lockFile = ".terraform.lock.hcl"
)

// must is for calls that fail only when the machine is broken.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs a program as the user would, not as a part of the make that may have started the test.
func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), []string{"MAKEFLAGS=", "VERSION=" + version}, env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

// clone returns a clone of the checkout's last commit. Changes that are not committed are not in it.
func clone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, nil, "git", "clone", "--quiet", "--depth=1", "file://"+must(tools.Root()), ".")
	return dir
}

// otherHome returns an empty home folder, and the environment in which make installs into it.
func otherHome(t *testing.T) (home string, env []string) {
	t.Helper()
	home = t.TempDir()
	env = []string{"HOME=" + home}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
		env = append(env, name+"="+run(t, home, nil, "go", "env", name))
	}
	// Go keeps counters under HOME, and may write them after make has ended.
	return home, append(env, "XDG_CONFIG_HOME="+must(os.UserConfigDir()))
}

func TestInstallFromACloneWithMake(t *testing.T) {
	t.Parallel()
	checkout := clone(t)
	home, env := otherHome(t)
	bin, note := filepath.Join(home, ".local", "bin"), "is not on your PATH"
	if out := run(t, checkout, env, "make", "install"); !strings.Contains(out, bin+" "+note) {
		t.Errorf("make install did not say that %s %s:\n%s", bin, note, out)
	}
	wantAWorkingScan(t, filepath.Join(bin, "tfready"))

	bin = filepath.Join(home, "my programs")
	env = append(env, "PATH="+os.Getenv("PATH")+":"+bin)
	if out := run(t, checkout, env, "make", "--silent", "install", "BINDIR="+bin); strings.Contains(out, note) {
		t.Errorf("make install said that a folder on the PATH is not:\n%s", out)
	}
	wantAWorkingScan(t, filepath.Join(bin, "tfready"))

	cli.Both(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		w.Setenv("HOME", home)
		w.Unsetenv("TF_CLI_CONFIG_FILE")
		wantAGateToBlockAnApply(t, w)

		// The lock file is now that of another build.
		w.Write(lockFile, regexp.MustCompile(`h1:[^"]+`).ReplaceAllString(w.Read(lockFile), "h1:"+strings.Repeat("A", 43)+"="))
		if init := w.Run("init", "-no-color"); init.ExitCode == 0 {
			t.Fatalf("init accepted another build:\n%s", init)
		}
		w.Run("providers", "lock", "-fs-mirror="+filepath.Join(home, ".terraform.d", "plugins"), cli.Source).WantSuccess()
		w.Run("init").WantSuccess()
	})
}

func wantAWorkingScan(t *testing.T, program string) {
	t.Helper()
	dir := t.TempDir()
	config := `resource "time_sleep" "pause" { create_duration = "30s" }`
	check(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config), 0o644))
	if out := run(t, dir, nil, program, "scan"); !strings.Contains(out, "time_sleep.pause") {
		t.Errorf("%s scan did not report the sleep:\n%s", program, out)
	}
}

func wantAGateToBlockAnApply(t *testing.T, w *cli.Workspace, initFlags ...string) {
	t.Helper()
	address, release, err := child.ReserveAddress()
	check(t, err)
	defer release()
	host, port, err := net.SplitHostPort(address)
	check(t, err)
	w.Configf(`
resource "readiness_tcp" "database" {
  host = %q
  port = %s
}
resource "terraform_data" "migration" { depends_on = [readiness_tcp.database] }`, host, port)
	init := w.Run(append([]string{"init", "-no-color"}, initFlags...)...).WantSuccess()
	if !strings.Contains(init.Stdout, "Installed "+cli.Source+" v"+version) {
		t.Fatalf("init did not install version %s:\n%s", version, init)
	}

	apply := w.StartApply()
	apply.AwaitProgress("refused")
	apply.WantRunning()
	listener := must(child.Listen(address))
	defer listener.Close()
	apply.Wait().WantSuccess().WantOrder("readiness_tcp.database", "terraform_data.migration")
}
