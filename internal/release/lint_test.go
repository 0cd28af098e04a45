//go:build acceptance

package release

import (
	"os"
	"path/filepath"
	"testing"

	"terraform-provider-readiness/internal/sandbox/tools"
)

// A finding that is replayed from a checkout which is gone has lost its nolint directive.
func TestLintPassesInACheckoutThatHasMoved(t *testing.T) {
	t.Parallel()
	root, parent := must(tools.Root()), t.TempDir()
	before, after := filepath.Join(parent, "before"), filepath.Join(parent, "after")
	files := map[string]string{
		"go.mod":  "module moved\n\ngo 1.26\n",
		"main.go": "// Command moved has one excused finding.\npackage main\n\nvar spare int //nolint:unused // It is the finding.\n\nfunc main() {}\n",
	}
	for _, name := range []string{"GNUmakefile", ".golangci.yml", ".github/workflows/test.yml"} {
		files[name] = string(must(os.ReadFile(filepath.Join(root, name))))
	}
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(before, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(before, name), []byte(text), 0o644))
	}
	for _, linter := range []tools.Program{tools.GolangciLint, tools.Actionlint} {
		check(t, os.Symlink(must(linter.Path(t.Context())), filepath.Join(parent, linter.Name)))
	}
	sharedCache, get := []string{"GOLANGCI_LINT_CACHE=" + t.TempDir()}, "GET=printf ../%s"

	run(t, before, sharedCache, "make", "lint", get)
	check(t, os.Rename(before, after))
	run(t, after, sharedCache, "make", "lint", get)
}
