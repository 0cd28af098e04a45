//go:build acceptance

package release

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// example is a folder of configuration under examples/.
type example struct {
	requiredVariables []string
	hasActions        bool
}

// findExamples returns the examples by folder, except those that another calls as a module.
func findExamples(t *testing.T) map[string]example {
	t.Helper()
	checkout := os.DirFS(must(tools.Root()))
	examples := map[string]example{}
	var called []string
	check(t, fs.WalkDir(checkout, "examples", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".tf" || entry.IsDir() || strings.Contains(name, "/.") {
			return err
		}
		file, problems := hclsyntax.ParseConfig(must(fs.ReadFile(checkout, name)), name, hcl.InitialPos)
		if problems.HasErrors() {
			return problems
		}
		dir := path.Dir(name)
		e := examples[dir]
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			switch arguments := block.Body.Attributes; {
			case block.Type == "action":
				e.hasActions = true
			case block.Type == "variable" && arguments["default"] == nil:
				e.requiredVariables = append(e.requiredVariables, block.Labels[0])
			case block.Type == "module" && arguments["source"] != nil:
				source, _ := arguments["source"].Expr.Value(nil)
				called = append(called, path.Join(dir, source.AsString()))
			}
		}
		examples[dir] = e
		return nil
	}))
	for _, dir := range called {
		delete(examples, dir)
	}
	if len(examples) == 0 {
		t.Fatal("found no examples")
	}
	return examples
}

// The examples become the modules of one configuration, so that one run of a CLI checks them all
// and the providers' large schemas are loaded once.
func TestEveryExampleIsValid(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		config := `resource "terraform_data" "unknown" {}` + "\n"
		for dir, e := range findExamples(t) {
			if e.hasActions && !c.HasActions {
				continue
			}
			config += fmt.Sprintf("module %q {\n  source = %q\n", strings.ReplaceAll(dir, "/", "--"), "./"+dir)
			for _, name := range e.requiredVariables {
				config += "  " + name + " = terraform_data.unknown.output\n"
			}
			config += "}\n"
		}
		w := c.Workspace(t)
		w.Copy("examples", "examples")
		w.Config(config)
		w.Validate().WantSuccess().WantNoWarnings()
	})
}

func TestExamplesPinThisVersion(t *testing.T) {
	t.Parallel()
	checkout := os.DirFS(must(tools.Root()))
	if !strings.Contains(string(must(fs.ReadFile(checkout, "GNUmakefile"))), "\nVERSION ?= "+version+"\n") {
		t.Errorf("the Makefile's VERSION is not %s", version)
	}
	source := `source\s*= "` + cli.Source + `"`
	named, pinned := regexp.MustCompile(source), regexp.MustCompile(source+`,?\s+version = "(>= )?`+version+`"`)
	for _, dir := range []string{"examples", "templates"} {
		check(t, fs.WalkDir(checkout, dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(name, "/.") {
				return err
			}
			if text := must(fs.ReadFile(checkout, name)); named.Match(text) && !pinned.Match(text) {
				t.Errorf("%s does not pin version %s", name, version)
			}
			return nil
		}))
	}
}

func TestExamplesAreFormatted(t *testing.T) {
	t.Parallel()
	examples := filepath.Join(must(tools.Root()), "examples")
	if result := cli.Terraform.Workspace(t).Run("fmt", "-check", "-recursive", examples); result.ExitCode != 0 {
		t.Errorf("run make fmt for:\n%s%s", result.Stdout, result.Stderr)
	}
}

func TestEverythingHasAnExampleAndEveryGateAPage(t *testing.T) {
	t.Parallel()
	w := cli.Terraform.Workspace(t)
	w.Config("")
	var schemas tfjson.ProviderSchemas
	check(t, json.Unmarshal([]byte(w.Run("providers", "schema", "-json").WantSuccess().Stdout), &schemas))
	schema := schemas.Schemas[cli.Source]

	for pattern, names := range map[string][]string{
		"examples/resources/readiness_%s/resource.tf":                     slices.Sorted(maps.Keys(schema.ResourceSchemas)),
		"templates/resources/%s.md.tmpl":                                  slices.Sorted(maps.Keys(schema.ResourceSchemas)),
		"examples/data-sources/readiness_%s/data-source.tf":               slices.Sorted(maps.Keys(schema.DataSourceSchemas)),
		"examples/actions/readiness_%s/action.tf":                         slices.Sorted(maps.Keys(schema.ActionSchemas)),
		"examples/ephemeral-resources/readiness_%s/ephemeral-resource.tf": slices.Sorted(maps.Keys(schema.EphemeralResourceSchemas)),
		"examples/functions/%s/function.tf":                               slices.Sorted(maps.Keys(schema.Functions)),
	} {
		if len(names) == 0 {
			t.Errorf("the schema has nothing for %s", pattern)
		}
		for _, name := range names {
			file := fmt.Sprintf(pattern, strings.TrimPrefix(name, "readiness_"))
			if _, err := os.Stat(filepath.Join(must(tools.Root()), file)); err != nil {
				t.Errorf("%s is missing", file)
			}
		}
	}
}
