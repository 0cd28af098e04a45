package resource

import (
	_ "embed"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// table lists what each API can GET. Its first lines describe the format. It is searched as text
// when a gate needs it, so that it costs nothing at start-up.
//
//go:embed kinds.txt
var table string

// kind is one line of the table.
type kind struct {
	// pattern is a resource name with "*" for each id.
	pattern string
	// prefixes go before the name in a URL. Each ends in a version, and the preferred version is first.
	prefixes []string
	// rule is nil if there is no built-in rule.
	rule *Criteria
	list bool
}

// section returns the table's lines for an API, or "" if the API is not known.
func section(api string) string {
	_, rest, _ := strings.Cut(table, "\n["+api+"]\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return lines
}

// kindsOf returns the kinds that match a name. There are several if the API's versions have different rules. If
// several patterns match, only those with the fewest wildcards are returned.
func kindsOf(api string, name []string) []kind {
	// The id of a metric has slashes in it.
	if i := slices.Index(name, "metricDescriptors"); i >= 0 {
		name = name[:min(i+2, len(name))]
	}
	var found []kind
	for line := range strings.Lines(section(api)) {
		pattern, rest, _ := strings.Cut(strings.TrimSpace(line), "\t")
		prefixes, rule, _ := strings.Cut(rest, "\t")
		k := kind{pattern: pattern, prefixes: strings.Fields(prefixes), list: rule == "list"}
		if collection, ok := strings.CutSuffix(pattern, "/*"); ok && matchesPattern(collection, name) {
			k.pattern, k.list = collection, true
		} else if !matchesPattern(pattern, name) {
			continue
		}
		if parsed := new(Criteria); !k.list && json.Unmarshal([]byte(rule), parsed) == nil {
			k.rule = parsed
		}
		found = append(found, k)
	}
	wildcards := func(k kind) int { return strings.Count(k.pattern, "*") }
	slices.SortStableFunc(found, func(a, b kind) int { return wildcards(a) - wildcards(b) })
	if end := slices.IndexFunc(found, func(k kind) bool { return wildcards(k) > wildcards(found[0]) }); end >= 0 {
		return found[:end]
	}
	return found
}

func matchesPattern(pattern string, name []string) bool {
	return strings.Count(pattern, "/") == len(name)-1 &&
		slices.EqualFunc(strings.Split(pattern, "/"), name, func(want, got string) bool { return want == "*" || want == got })
}

// apisMatching lists the APIs that have a kind that matches the name.
func apisMatching(name []string) []string {
	var apis []string
	for line := range strings.Lines(table) {
		if api, ok := strings.CutPrefix(strings.TrimSuffix(line, "]\n"), "["); ok && kindsOf(api, name) != nil {
			apis = append(apis, api)
		}
	}
	return apis
}

// patternsOf lists the name patterns of a collection in an API.
func patternsOf(api, collection string) []string {
	var patterns []string
	for line := range strings.Lines(section(api)) {
		if pattern, _, _ := strings.Cut(line, "\t"); strings.HasSuffix(strings.ToLower("/"+pattern), strings.ToLower("/"+collection+"/*")) {
			patterns = append(patterns, pattern)
		}
	}
	return slices.Compact(patterns)
}

var majorVersion = input.LazyRegexp(`^v\d+`)

// selectKind returns the kind and the URL prefix for an API version. An empty version selects the preferred version.
func selectKind(api string, kinds []kind, version string) (kind, string) {
	for _, k := range kinds {
		for _, prefix := range k.prefixes {
			if version == "" || path.Base(prefix) == version {
				return k, prefix
			}
		}
	}
	if version == "" {
		version = "v1"
	}
	// The version is not in the table. It may be a beta that has since been promoted, so use the same major version's
	// rule.
	for _, k := range kinds {
		if majorVersion().FindString(path.Base(k.prefixes[0])) == majorVersion().FindString(version) {
			return k, path.Join(path.Dir(k.prefixes[0]), version)
		}
	}
	// A few APIs have their own name before the version, as in compute/v1.
	if strings.Contains(section(api), "\t"+api+"/") {
		return kind{}, api + "/" + version
	}
	return kind{}, version
}

func formatAPIs(apis []string) string { return wait.SomeOf(apis, 15) }
