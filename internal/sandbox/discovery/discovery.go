package discovery

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-readiness/internal/sandbox/googlesim"
)

// Document describes one version of one API.
type Document struct {
	ServicePath string
	Parameters  map[string]field
	Schemas     map[string]field
	collection
}

type collection struct {
	Methods   map[string]method
	Resources map[string]collection
}

type method struct {
	HTTPMethod     string
	Path, FlatPath string
	Parameters     map[string]field
}

// field is a schema, a property or a parameter.
type field struct {
	Ref        string `json:"$ref"`
	Type       string
	Enum       []string
	Items      *field
	Properties map[string]field
	Location   string
	Required   bool
}

var moduleDir = sync.OnceValues(func() (string, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	return strings.TrimSpace(string(dir)), err
})

// Load reads the document of an API and version, such as "compute/v1".
func Load(t testing.TB, api string) Document {
	t.Helper()
	dir, err := moduleDir()
	if err != nil {
		t.Fatalf("finding the google.golang.org/api module: %v", err)
	}
	text, err := os.ReadFile(filepath.Join(dir, api, path.Dir(api)+"-api.json"))
	if err != nil {
		t.Fatal(err)
	}
	var d Document
	if err := json.Unmarshal(text, &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// WantRequests fails the test unless the API has a method for each request, with its query parameters.
func (d Document) WantRequests(t testing.TB, requests []googlesim.Request) {
	t.Helper()
	if len(requests) == 0 {
		t.Error("there are no requests to compare")
	}
	methods := d.allMethods()
	for _, r := range requests {
		if !slices.ContainsFunc(methods, func(m method) bool { return d.serves(m, r) }) {
			t.Errorf("%s has no method for %s %s?%s", r.Service, r.Method, r.Path, r.Query.Encode())
		}
	}
}

func (c collection) allMethods() []method {
	var methods []method
	for _, m := range c.Methods {
		methods = append(methods, m)
	}
	for _, nested := range c.Resources {
		methods = append(methods, nested.allMethods()...)
	}
	return methods
}

var placeholder = regexp.MustCompile(`\{[^}]*\}`)

func (d Document) serves(m method, r googlesim.Request) bool {
	pattern := placeholder.ReplaceAllString("/"+d.ServicePath+cmp.Or(m.FlatPath, m.Path), "*")
	if matched, _ := path.Match(pattern, r.Path); !matched || m.HTTPMethod != r.Method || strings.Count(pattern, ":") != strings.Count(r.Path, ":") {
		return false
	}
	for name := range r.Query {
		if cmp.Or(m.Parameters[name].Location, d.Parameters[name].Location) != "query" {
			return false
		}
	}
	for name, parameter := range m.Parameters {
		if parameter.Required && parameter.Location == "query" && !r.Query.Has(name) {
			return false
		}
	}
	return true
}

// WantFields fails the test unless each JSON field of the struct T, at any depth, is in one of the
// named schemas with the same type.
func WantFields[T any](t testing.TB, d Document, schemas ...string) {
	t.Helper()
	var fields []field
	for _, name := range schemas {
		fields = append(fields, field{Ref: name})
	}
	d.compare(t, strings.Join(schemas, " or "), reflect.TypeFor[T](), fields)
}

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean", reflect.Float64: "number",
	reflect.Slice: "array", reflect.Struct: "object",
}

// compare checks a Go type against the fields that it may be decoded from.
func (d Document) compare(t testing.TB, name string, goType reflect.Type, candidates []field) {
	t.Helper()
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()) && len(candidates) > 0 {
		return
	}
	var matching, items []field
	for _, candidate := range candidates {
		if candidate = d.resolve(candidate); candidate.Type == jsonTypes[goType.Kind()] {
			matching = append(matching, candidate)
		}
		if candidate.Items != nil {
			items = append(items, *candidate.Items)
		}
	}
	switch {
	case len(matching) == 0:
		t.Errorf("%s is not a field of type %s", name, jsonTypes[goType.Kind()])
	case goType.Kind() == reflect.Slice:
		d.compare(t, name, goType.Elem(), items)
	case goType.Kind() == reflect.Struct:
		for _, goField := range reflect.VisibleFields(goType) {
			if key, _, _ := strings.Cut(goField.Tag.Get("json"), ","); key != "" {
				d.compare(t, name+"."+key, goField.Type, propertiesNamed(key, matching))
			}
		}
	}
}

func propertiesNamed(key string, objects []field) []field {
	var found []field
	for _, object := range objects {
		if property, ok := object.Properties[key]; ok {
			found = append(found, property)
		}
	}
	return found
}

func (d Document) resolve(f field) field {
	if f.Ref != "" {
		return d.Schemas[f.Ref]
	}
	return f
}

// WantEnum fails the test unless a field, such as "Subnetwork.role", can have each of the values.
func (d Document) WantEnum(t testing.TB, fieldPath string, values ...string) {
	t.Helper()
	names := strings.Split(fieldPath, ".")
	f := d.Schemas[names[0]]
	for _, name := range names[1:] {
		if f = f.Properties[name]; f.Items != nil {
			f = *f.Items
		}
		f = d.resolve(f)
	}
	for _, value := range values {
		if !slices.Contains(f.Enum, value) {
			t.Errorf("%s cannot be %s", fieldPath, value)
		}
	}
}
