package provider

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Each folder in releasedDir holds what one release promised: its schema, and a configuration
// with the state that it wrote. Later releases are held to all of them, so none is ever edited.
const releasedDir = "testdata/released"

var recordRelease = flag.String("record-release", "", "save the schema and state of this version under "+releasedDir)

func releases(t *testing.T, file string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(releasedDir, "*", file))
	if err != nil || len(files) == 0 {
		t.Fatalf("no %s under %s: %v", file, releasedDir, err)
	}
	return files
}

func record(t *testing.T, file, content string) {
	t.Helper()
	if *recordRelease == "" {
		return
	}
	path := filepath.Join(releasedDir, *recordRelease, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// outline maps the path of everything that a user can write or read to its type and marks.
type outline map[string]string

func currentOutline(t *testing.T) outline {
	t.Helper()
	schemas, err := NewServer("test").GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil || len(schemas.Diagnostics) > 0 {
		t.Fatal(err, schemas.Diagnostics)
	}
	o := outline{}
	o.add("provider", "block", schemas.Provider.Block)
	for form, all := range map[string]map[string]*tfprotov6.Schema{
		"resource": schemas.ResourceSchemas, "data": schemas.DataSourceSchemas, "ephemeral": schemas.EphemeralResourceSchemas,
	} {
		for name, schema := range all {
			o.add(form+"/"+name, "block", schema.Block)
		}
	}
	for name, action := range schemas.ActionSchemas {
		o.add("action/"+name, "block", action.Schema.Block)
	}
	for name, function := range schemas.Functions {
		for _, parameter := range function.Parameters {
			o["function/"+name] += parameter.Type.String() + " "
		}
		o["function/"+name] += "returns " + function.Return.Type.String()
	}
	for path, shape := range o {
		o[path] = strings.ReplaceAll(shape, "tftypes.", "")
	}
	return o
}

func (o outline) add(path, shape string, block *tfprotov6.SchemaBlock) {
	o[path] = shape
	for _, a := range block.Attributes {
		shape := a.ValueType().String()
		for _, mark := range []struct {
			name string
			set  bool
		}{{"computed", a.Computed}, {"sensitive", a.Sensitive}, {"write-only", a.WriteOnly}, {"required", a.Required}} {
			if mark.set {
				shape += " " + mark.name
			}
		}
		o[path+"."+a.Name] = shape
	}
	for _, nested := range block.BlockTypes {
		o.add(path+"."+nested.TypeName, strings.ToLower(nested.Nesting.String())+" block", nested.Block)
	}
}

func (o outline) String() string {
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(o)) {
		fmt.Fprintln(&text, path, o[path])
	}
	return text.String()
}

func parseOutline(text string) outline {
	o := outline{}
	for line := range strings.Lines(text) {
		path, shape, _ := strings.Cut(strings.TrimSpace(line), " ")
		o[path] = shape
	}
	return o
}

// becameSensitive reports whether path is an argument that can hold a secret, and that a release showed in plans.
// The changelog gives the upgrade step.
func becameSensitive(path, was, is string) bool {
	listed := strings.HasSuffix(path, ".proxy_url") || strings.HasSuffix(path, ".yaml")
	return listed && strings.Replace(is, " sensitive", "", 1) == was
}

// breaks lists what would stop a configuration written against o from working with next.
func (o outline) breaks(next outline) []string {
	var found []string
	for path, was := range o {
		if is := next[path]; is != was && is+" required" != was && !becameSensitive(path, was, is) {
			found = append(found, fmt.Sprintf("%s was %q, and is %q", path, was, is))
		}
	}
	for path, is := range next {
		parent := path[:max(strings.LastIndex(path, "."), 0)]
		if strings.HasSuffix(is, " required") && o[path] == "" && o[parent] != "" {
			found = append(found, path+" is new and required")
		}
	}
	return found
}

func TestReleasedSchemasStillHold(t *testing.T) {
	current := currentOutline(t)
	record(t, "schema.txt", current.String())
	for _, file := range releases(t, "schema.txt") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, problem := range parseOutline(string(text)).breaks(current) {
			t.Errorf("%s: %s", file, problem)
		}
	}
}

func TestWhatBreaksAReleasedSchema(t *testing.T) {
	const gate = "g block\n"
	released := parseOutline(gate + "g.a String\ng.b String required")
	for next, want := range map[string]int{
		"g.a String\ng.b String required":                      0,
		"g.a String\ng.b String\ng.c Bool":                     0,
		"g.a String\ng.b String\nh block\nh.a String required": 0,
		"g.b String required":                                  1,
		"g.a Number\ng.b String required":                      1,
		"g.a String required\ng.b String required":             1,
		"g.a String sensitive\ng.b String required":            1,
		"g.a String\ng.b String\ng.c Bool required":            1,
	} {
		if got := released.breaks(parseOutline(gate + next)); len(got) != want {
			t.Errorf("%q: got %q, want %d breaks", next, got, want)
		}
	}
}
