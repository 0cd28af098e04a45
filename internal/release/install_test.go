//go:build acceptance

package release

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"terraform-provider-readiness/internal/sandbox/child"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

const (
	version = "0.2.0"
	project = "terraform-provider-readiness"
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

func TestInstallFromACloneWithMake(t *testing.T) {
	t.Parallel()
	checkout, home := clone(t), t.TempDir()
	env := []string{"HOME=" + home}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
		env = append(env, name+"="+run(t, checkout, nil, "go", "env", name))
	}
	// Go keeps counters under HOME, and may write them after make has ended.
	env = append(env, "XDG_CONFIG_HOME="+must(os.UserConfigDir()))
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

func TestInstallFromASnapshotThroughAMirror(t *testing.T) {
	t.Parallel()
	checkout, goreleaser := clone(t), must(tools.Goreleaser.Path(t.Context()))
	// goreleaser wants a remote that has an owner and a name. Nothing here contacts it.
	run(t, checkout, nil, "git", "remote", "set-url", "origin", "https://git.invalid/readiness/"+project+".git")
	run(t, checkout, nil, goreleaser, "check")
	run(t, checkout, []string{tools.Goreleaser.Variable + "=" + goreleaser}, "make", "dist", "DISTFLAGS=--config="+hostOnly(t, checkout))

	name := fmt.Sprintf("%s_%s_%s_%s.zip", project, version, runtime.GOOS, runtime.GOARCH)
	archive := filepath.Join(checkout, "dist", name)
	wantRegistryLayout(t, checkout, archive)

	mirror := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(mirror, cli.Source), 0o755))
	check(t, os.Rename(archive, filepath.Join(mirror, cli.Source, name)))
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		config := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
		w.Setenv("TF_CLI_CONFIG_FILE", w.Write("mirror.tfrc", config))
		wantAGateToBlockAnApply(t, w)
	})
}

// hostOnly writes the release settings for this machine's platform alone, since each other one
// would compile every dependency again.
func hostOnly(t *testing.T, checkout string) string {
	t.Helper()
	var config struct {
		Builds []struct {
			OS   []string             `yaml:"goos"`
			Arch []string             `yaml:"goarch"`
			Rest map[string]yaml.Node `yaml:",inline"`
		} `yaml:"builds"`
		Rest map[string]any `yaml:",inline"`
	}
	check(t, yaml.Unmarshal(must(os.ReadFile(filepath.Join(checkout, ".goreleaser.yml"))), &config))
	build := &config.Builds[0]
	if got, want := fmt.Sprint(build.OS, build.Arch), "[linux darwin windows] [amd64 arm64]"; got != want {
		t.Errorf("a release is built for %s, want %s", got, want)
	}
	build.OS, build.Arch = []string{runtime.GOOS}, []string{runtime.GOARCH}
	path := filepath.Join(t.TempDir(), "goreleaser.yml")
	check(t, os.WriteFile(path, must(yaml.Marshal(config)), 0o644))
	return path
}

func wantRegistryLayout(t *testing.T, checkout, archive string) {
	t.Helper()
	stem := project + "_" + version
	sums := string(must(os.ReadFile(filepath.Join(checkout, "dist", stem+"_SHA256SUMS"))))
	for name, path := range map[string]string{
		filepath.Base(archive):  archive,
		stem + "_manifest.json": filepath.Join(checkout, "terraform-registry-manifest.json"),
	} {
		if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(must(os.ReadFile(path))), name); !strings.Contains(sums, line) {
			t.Errorf("the checksums lack %q:\n%s", line, sums)
		}
	}
	reader := must(zip.OpenReader(archive))
	defer reader.Close()
	var names []string
	for _, file := range reader.File {
		names = append(names, file.Name)
	}
	if slices.Sort(names); !slices.Equal(names, []string{"LICENSE", project + "_v" + version}) {
		t.Errorf("the archive holds %v", names)
	}
}

func wantAGateToBlockAnApply(t *testing.T, w *cli.Workspace) {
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
	if init := w.Run("init", "-no-color").WantSuccess(); !strings.Contains(init.Stdout, "Installed "+cli.Source+" v"+version) {
		t.Fatalf("init did not install version %s:\n%s", version, init)
	}

	apply := w.StartApply()
	apply.AwaitProgress("refused")
	apply.WantRunning()
	listener := must(child.Listen(address))
	defer listener.Close()
	apply.Wait().WantSuccess().WantOrder("readiness_tcp.database", "terraform_data.migration")
}
