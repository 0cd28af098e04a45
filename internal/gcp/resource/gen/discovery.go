package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// cloudScope is the OAuth scope of the provider's token. APIs that do not accept it are left out.
const cloudScope = "https://www.googleapis.com/auth/cloud-platform"

// document is the discovery document of one version of one API.
type document struct {
	Name, Version, RootURL, ServicePath string

	Schemas   map[string]*schema
	Resources map[string]collection
}

type collection struct {
	Methods   map[string]method
	Resources map[string]collection
}

type method struct {
	HTTPMethod, Path, FlatPath string
	Response                   *schema
	Parameters                 map[string]parameter
	Deprecated                 bool
}

type parameter struct {
	Location, Description string
	Required              bool
}

type schema struct {
	Ref                         string `json:"$ref"`
	Type, Description           string
	Enum, EnumDescriptions      []string
	Properties                  map[string]*schema
	Items, AdditionalProperties *schema
}

// readDocuments reads the documents of the module version that go.mod selects.
func readDocuments() ([]*document, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the module google.golang.org/api: %w", err)
	}
	var documents []*document
	err = filepath.WalkDir(strings.TrimSpace(string(dir)), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "-api.json") {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(content, []byte(`"`+cloudScope+`"`)) {
			return err
		}
		d := new(document)
		if err := json.Unmarshal(content, d); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		// Only retired APIs are served from www. Compute's "preview" has the same URLs as its v1.
		// Metastore's v2 gives the names of v1's services, which Terraform creates, to another kind.
		if d.api() != "www" && d.Version != "preview" && (d.Name != "metastore" || !strings.HasPrefix(d.Version, "v2")) {
			documents = append(documents, d)
		}
		return nil
	})
	return documents, err
}

// api is the first label of the API's host, which is not always the document's name.
func (d *document) api() string {
	label, _, _ := strings.Cut(strings.TrimPrefix(d.RootURL, "https://"), ".")
	return label
}

func (d *document) resolve(s *schema) *schema {
	if s != nil && s.Ref != "" {
		return d.Schemas[s.Ref]
	}
	return s
}

// read is one GET method.
type read struct {
	doc *document
	// method is the last part of the method's id, such as "get" or "list".
	method string
	// prefix ends in the version. pattern is the rest of the URL's path, with "*" for each id.
	prefix, pattern string
	response        *schema
	parameters      map[string]parameter
	deprecated      bool
}

func (r read) version() string { return filepath.Base(r.prefix) }

var (
	placeholder = regexp.MustCompile(`\{[^}]*\}`)
	versioned   = regexp.MustCompile(`^((?:[^/]+/)*?(?:v\d[a-z0-9]*|alpha|beta))/(.+)$`)
)

// reads lists the GET methods, except custom methods such as ":getIamPolicy".
func (d *document) reads(collections map[string]collection) []read {
	var reads []read
	for _, key := range slices.Sorted(maps.Keys(collections)) {
		c := collections[key]
		for _, name := range slices.Sorted(maps.Keys(c.Methods)) {
			m := c.Methods[name]
			path := m.FlatPath
			if path == "" {
				path = m.Path
			}
			parts := versioned.FindStringSubmatch(placeholder.ReplaceAllString(d.ServicePath+path, "*"))
			if m.HTTPMethod != "GET" || m.Response == nil || parts == nil || strings.Contains(path, ":") || strings.Trim(parts[2], "*/") == "" {
				continue
			}
			reads = append(reads, read{
				doc: d, method: name, prefix: parts[1], pattern: parts[2],
				response: d.resolve(m.Response), parameters: m.Parameters, deprecated: m.Deprecated,
			})
		}
		reads = append(reads, d.reads(c.Resources)...)
	}
	return reads
}

// field returns the schema at a path in the response, or nil. The path is as in resource.Check.
func (r read) field(path string) *schema {
	s := r.response
	for step := range strings.SplitSeq(path, ".") {
		key, value, selects := strings.Cut(step, "=")
		switch {
		case s == nil:
			return nil
		case selects:
			if s = r.doc.resolve(s.Items); s == nil || s.Properties[key] == nil {
				return nil
			}
			if enum := s.Properties[key].Enum; enum != nil && !slices.Contains(enum, value) {
				return nil
			}
		case step == "*" && s.Items != nil:
			s = r.doc.resolve(s.Items)
		case step == "*":
			s = r.doc.resolve(s.AdditionalProperties)
		default:
			s = r.doc.resolve(s.Properties[step])
		}
	}
	return s
}

func (r read) has(path string) bool { return r.field(path) != nil }

func (r read) isBool(path string) bool { return r.has(path) && r.field(path).Type == "boolean" }

// isKind reports whether the method gets one resource: "get", "getSettings" at ".../settings",
// or "GetBackup" at ".../backups/*".
func (r read) isKind() bool {
	last := filepath.Base(r.pattern)
	if last == "*" {
		last = strings.TrimSuffix(filepath.Base(filepath.Dir(r.pattern)), "s")
	}
	return r.method == "get" || strings.EqualFold(r.method, "get"+last)
}

func (r read) isList() bool {
	return r.method == "list" || (r.has("nextPageToken") && r.method != "get")
}
