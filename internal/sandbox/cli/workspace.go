package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/tools"
)

// Workspace is a Shell as one test uses it. Its methods fail the test, so call them from the
// test's own goroutine. Their args are extra flags, such as "-refresh=false" or "-var=name=x".
type Workspace struct {
	*Shell
	CLI CLI

	t            testing.TB
	plans        int
	filesChanged bool
}

// Workspace returns an empty workspace that is removed when the test ends. The test fails if
// anything in it contacts Google's metadata server, or an HTTPS host that is not loopback. A test that
// routes such a name to loopback by other means sets NO_PROXY, or unsets https_proxy.
func (c CLI) Workspace(t testing.TB) *Workspace {
	t.Helper()
	shell, err := NewShell(t.Context(), c, tools.Providers()...)
	w := &Workspace{Shell: shell, CLI: c, t: t}
	w.check(err)
	// These save CPU time in every start of a CLI or a provider.
	w.Setenv("GOGC", "400")
	w.Setenv("TF_DISABLE_PLUGIN_TLS", "1")
	w.Setenv("TF_LOG_SDK", "off")
	t.Cleanup(func() {
		if strays := shell.Strays(); len(strays) > 0 {
			t.Errorf("requests for the metadata server, or through https_proxy, would have left loopback: %q", strays)
		}
		shell.Close()
	})
	return w
}

// Setenv sets a variable for the commands to come. A test that asks for a log gets the plugin SDK's too.
func (w *Workspace) Setenv(name, value string) {
	if strings.HasPrefix(name, "TF_LOG") {
		w.Unsetenv("TF_LOG_SDK")
	}
	w.Env[name] = value
}

// Unsetenv removes a variable from the commands to come.
func (w *Workspace) Unsetenv(name string) { delete(w.Env, name) }

// Config replaces main.tf.
func (w *Workspace) Config(hcl string) {
	w.t.Helper()
	w.Write("main.tf", hcl)
}

// Configf is Config with the formatting of fmt.Sprintf.
func (w *Workspace) Configf(format string, args ...any) {
	w.t.Helper()
	w.Config(fmt.Sprintf(format, args...))
}

// Write writes any file in the workspace, such as "modules/net/main.tf", and returns its full path.
func (w *Workspace) Write(name, content string) string {
	w.t.Helper()
	w.check(w.WriteFile(name, content))
	w.filesChanged = true
	return filepath.Join(w.Dir, name)
}

// Copy copies a folder of the checkout, such as "examples/demo", to the folder name in the
// workspace, which may be ".".
func (w *Workspace) Copy(from, name string) {
	w.t.Helper()
	root, err := tools.Root()
	w.check(err)
	w.check(w.CopyDir(filepath.Join(root, from), name))
	w.filesChanged = true
}

// Read returns a file of the workspace, such as "terraform.tfstate".
func (w *Workspace) Read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.Dir, name))
	w.check(err)
	return string(content)
}

// Progress returns the whole progress file.
func (w *Workspace) Progress() string {
	w.t.Helper()
	content, err := os.ReadFile(w.ProgressFile)
	if !errors.Is(err, fs.ErrNotExist) {
		w.check(err)
	}
	return string(content)
}

// Run runs the CLI with exactly these arguments, and does not check the result.
func (w *Workspace) Run(args ...string) *Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Validate runs validate, and does not check the result.
func (w *Workspace) Validate() *Result {
	w.t.Helper()
	return w.Run("validate", "-json")
}

// StartApply starts to plan and apply.
func (w *Workspace) StartApply(args ...string) *Run {
	w.t.Helper()
	return w.Start(append([]string{"apply", "-json", "-auto-approve"}, args...)...)
}

// TryApply plans and applies, and does not check the result.
func (w *Workspace) TryApply(args ...string) *Result {
	w.t.Helper()
	return w.StartApply(args...).Wait()
}

// Apply plans and applies, which must succeed.
func (w *Workspace) Apply(args ...string) *Result {
	w.t.Helper()
	return w.TryApply(args...).WantSuccess()
}

// StartDestroy starts to destroy.
func (w *Workspace) StartDestroy(args ...string) *Run {
	w.t.Helper()
	return w.StartApply(append([]string{"-destroy"}, args...)...)
}

// TryDestroy destroys, and does not check the result.
func (w *Workspace) TryDestroy(args ...string) *Result {
	w.t.Helper()
	return w.StartDestroy(args...).Wait()
}

// Destroy destroys, which must succeed.
func (w *Workspace) Destroy(args ...string) *Result {
	w.t.Helper()
	return w.TryDestroy(args...).WantSuccess()
}

// installModules installs local modules, the only part of init that is still needed with dev_overrides.
func (w *Workspace) installModules() {
	w.t.Helper()
	if !w.filesChanged {
		return
	}
	w.filesChanged = false
	calls, err := moduleHas(w.Dir, moduleCall)
	w.check(err)
	if calls {
		w.Run("get", "-no-color").WantSuccess()
	}
}

func (w *Workspace) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
