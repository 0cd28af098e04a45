package manifest_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"terraform-provider-readiness/internal/kube/manifest"
)

const (
	first  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	second = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: b\n  namespace: shop\n"
	pod    = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}}`
)

// readable maps a text to its objects, each as kind, name, document and line.
var readable = map[string]struct{ text, want string }{
	"two documents":       {first + "---\n" + second, "ConfigMap a 1:1, Deployment shop/b 2:6"},
	"UTF-16":              {"\xff\xfe" + strings.Join(strings.Split(first, ""), "\x00") + "\x00", "ConfigMap a 1:1"},
	"almost all aliases":  {first + "a: &a [" + strings.Repeat("1, ", 300) + "]\nb: [" + strings.Repeat("*a, ", 300) + "]", "ConfigMap a 1:1"},
	"leading marker":      {"---\n" + first, "ConfigMap a 1:2"},
	"leading comment":     {"# licence\n\n---\n" + first, "ConfigMap a 1:4"},
	"empty documents":     {"---\n---\n# nothing\n---\n{}\n---\nnull\n---\n" + first + "---\n", "ConfigMap a 5:9"},
	"CRLF":                {strings.ReplaceAll(first+"---\n"+second, "\n", "\r\n"), "ConfigMap a 1:1, Deployment shop/b 2:6"},
	"CR":                  {strings.ReplaceAll(first+"---\n"+second, "\n", "\r"), "ConfigMap a 1:1, Deployment shop/b 2:6"},
	"BOMs of two files":   {"\ufeff" + first + "---\n\ufeff" + second, "ConfigMap a 1:1, Deployment shop/b 2:6"},
	"BOM before a marker": {first + "\ufeff---\n" + second, "ConfigMap a 1:1, Deployment shop/b 2:6"},
	"comment on a marker": {first + "--- # next\n" + second, "ConfigMap a 1:1, Deployment shop/b 2:6"},
	"object on a marker":  {"--- " + pod, "Pod p 1:1"},
	"end markers":         {first + "...\n---\n" + second + "...\n", "ConfigMap a 1:1, Deployment shop/b 2:7"},
	"directives":          {"%YAML 1.2\n---\n" + first + "...\n%YAML 1.2\n---\n" + second, "ConfigMap a 1:3, Deployment shop/b 2:10"},
	"indented":            {"  apiVersion: v1\n  kind: Pod\n  metadata: {name: p}", "Pod p 1:1"},
	"marker in a value":   {first + "data:\n  inner: |\n    ---\n    kind: Pod\n", "ConfigMap a 1:1"},
	"helm template": {
		"Pulled: registry.example/chart:1.0.0\nDigest: sha256:00\n---\n# Source: chart/templates/off.yaml\n---\n# Source: chart/templates/a.yaml\n" + first,
		"ConfigMap a 3:7",
	},
	"List":                  {"apiVersion: v1\nkind: List\nitems:\n- " + pod + "\n- " + pod, "Pod p 1:4, Pod p 1:5"},
	"List in a List":        {`{"kind": "List", "items": [{"kind": "List", "items": [` + pod + `]}]}`, "Pod p 1:1"},
	"empty List":            {"kind: List\nitems: null\n---\n" + first, "ConfigMap a 2:4"},
	"typed list":            {"apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: p}", "Pod p 1:4"},
	"kind ending in List":   {"apiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: l}\nitems: [a, b]", "AllowList l 1:1"},
	"JSON with tabs":        {"{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"Pod\",\n\t\"metadata\": {\"name\": \"p\"},\n\t\"x\": \"\\ud83d\\ude00\\/\"\n}", "Pod p 1:1"},
	"JSON stream":           {pod + "\n\n" + pod, "Pod p 1:1, Pod p 1:3"},
	"JSON array":            {"[" + pod + "]", "Pod p 1:1"},
	"JSON with a comment":   {pod + "\n# done\n", "Pod p 1:1"},
	"a repeated apiVersion": {first + "apiVersion: v1\n", "ConfigMap a 1:1"},
	"repeats are retained":  {first + "---\n" + first, "ConfigMap a 1:1, ConfigMap a 2:6"},
}

func TestRead(t *testing.T) {
	for name, test := range readable {
		t.Run(name, func(t *testing.T) {
			objects, err := manifest.Read(test.text)
			var found []string
			for _, o := range objects {
				found = append(found, fmt.Sprintf("%s %s %d:%d", o.Kind, strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"), o.Document, o.Line))
			}
			if got := strings.Join(found, ", "); err != nil || got != test.want {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestReadTypesValuesAsKubectlDoes(t *testing.T) {
	for _, value := range []string{
		`yes`, `No`, `on`, `OFF`, `y`, `n`, `yEs`, `"yes"`, `!!str yes`, `!!bool "yes"`, `True`, `~`, `Null`, ``, `""`,
		`0644`, `0o17`, `089`, `0x1F`, `0b11`, `1_000`, `+1`, `-0`, `1.0`, `1.10`, `.5`, `1e3`, `1e-3`, `12e03`, `1:30`, `1.2.3`,
		`9223372036854775807`, `9223372036854775808`, `1e30`, `!!float 1`, `!!int "1"`, `!!binary aGk=`, `!Ref x`, `=`, `<<`,
		`2024-01-02`, `2024-01-02T03:04:05Z`, `2024-01-02 03:04:05`, "|\n  yes\n", ">-\n  a\n  b\n",
		`{1: a, 1.5: b, on: c, 0x10: d, "no": e}`, `{a: 1, a: 2}`, `[&x {a: 1}, *x]`,
		`[&x {a: 1, b: 1}, {<<: *x, b: 2}, {b: 2, <<: *x}, {<<: [{a: 3}, *x]}, {"<<": 1}]`,
	} {
		text := first + "value: " + value
		var want map[string]any
		if err := yaml.Unmarshal([]byte(text), &want); err != nil {
			t.Fatalf("%s: %v", value, err)
		}
		objects, err := manifest.Read(text)
		if err != nil || !reflect.DeepEqual(objects[0].Content, want) {
			t.Errorf("%s: got %#v, %v; want %#v", value, objects, err, want["value"])
		}
	}
}

const secretHead = first + "---\napiVersion: v1\nkind: Secret\nstringData:\n"

// unreadable maps a text to its error. Wherever it has "hunter2", that stands for Secret data.
var unreadable = map[string]string{
	"":                     "holds no objects",
	"# nothing\n---\n":     "holds no objects",
	"manifests/app.yaml":   "document 1, line 1: this is plain text",
	"kind: Pod":            "document 1, line 1: the object has no apiVersion",
	"apiVersion: v1":       "document 1, line 1: the object has no kind",
	first + "---\na: b":    "document 2, line 6: the object has no kind",
	"kind: List\nitems: 1": "has no apiVersion",

	"{apiVersion: a/b/c, kind: Pod}":                         "apiVersion must look like",
	"{apiVersion: v1, kind: Pod, metadata: a}":               "metadata is not a mapping",
	"{apiVersion: v1, kind: Pod, metadata: {name: 123}}":     "metadata.name is not a string",
	"{apiVersion: v1, kind: Pod, metadata: {namespace: no}}": "metadata.namespace is not a string",
	"kind: list\nitems: []":                                  "its kind is not List",
	"```yaml\n" + first + "```":                              "remove the Markdown fence",
	"// a pod\n{\n\"kind\": \"Pod\"}":                        "comments start with #",
	"apiVersion:\u00a0v1\nkind: Pod":                         "no-break space",
	first + "\tlabels: {}":                                   "indent with spaces",
	first + "{{- if .Values.a }}\nb: c":                      "render it first",
	first + second:                                           "document 1, line 5: apiVersion is set twice",

	secretHead + "  a: hunter2: b":             "document 2, line 9: this is not valid YAML: mapping values",
	secretHead + "\ta: hunter2":                "document 2, line 9: this is not valid YAML",
	secretHead + "  a: b\n c: hunter2":         "document 2, line 10: this is not valid YAML",
	secretHead + "  a: b\n  - hunter2":         "document 2, line 10: this is not valid YAML",
	secretHead + "  a: \"hunter2\n---\n" + pod: "document 2, line 9: this is not valid YAML",
	secretHead + "  a: [hunter2\n  b: c":       "document 2, line 9: this is not valid YAML",
	secretHead + "  a: *hunter2":               "document 2, line 9: an alias has no anchor",
	secretHead + "  a: &hunter2 [*hunter2]":    "document 2, line 9: values or aliases nest",
	secretHead + "  a: !!int hunter2":          "document 2, line 9: the value does not fit its tag",
	secretHead + "  a: !!binary hunter2":       "document 2, line 9: the value does not fit its tag",
	secretHead + "  a: {{ hunter2 }}":          "document 2, line 9: a mapping is used as a key",
	secretHead + "  [hunter2]: a":              "document 2, line 9: a key is empty or a list",
	secretHead + "  <<: hunter2":               "document 2, line 9: << takes a mapping",
	secretHead + "  a: .inf":                   "document 2, line 9: the number is not finite",
	secretHead + "  a: hunter2\x1b":            "document 2, line 9: this is not valid YAML: control characters",
	secretHead + "  a: hunter2\xe9":            "document 2, line 9: the text is not UTF-8",
	first + "---\nhunter2":                     "document 2, line 6: this is plain text",
}

func TestReadSaysWhereAndQuotesNothing(t *testing.T) {
	for text, want := range unreadable {
		_, err := manifest.Read(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func aliasBomb(leaf string, levels int) string {
	text := first + "l0: &l0 " + leaf + "\n"
	for level := range levels {
		text += fmt.Sprintf("l%d: &l%[1]d [%s]\n", level+1, strings.Repeat(fmt.Sprintf("*l%d, ", level), 10))
	}
	return text
}

func TestReadLimits(t *testing.T) {
	atLimit := strings.Repeat(pod+"\n---\n", manifest.MaxObjects)
	if objects, err := manifest.Read(atLimit); len(objects) != manifest.MaxObjects {
		t.Errorf("at the limit: got %d objects, %v", len(objects), err)
	}
	for name, test := range map[string]struct{ text, want string }{
		"bytes":            {strings.Repeat("#", manifest.MaxBytes+1), "the limit is 32 MiB"},
		"objects":          {atLimit + pod, "more than 10000 objects"},
		"documents":        {strings.Repeat("---\n", 10*manifest.MaxObjects+1) + "~", "more than 100000 documents"},
		"a JSON stream":    {strings.Repeat(pod, manifest.MaxObjects+2), "more than 10000 objects"},
		"items":            {"[" + strings.Repeat(pod+",", manifest.MaxObjects) + pod + "]", "more than 10000 objects"},
		"many aliases":     {aliasBomb("x", 30), "aliases expand to more than 32 MiB"},
		"long aliases":     {aliasBomb(strings.Repeat("x", 1<<16), 3), "aliases expand to more than 32 MiB"},
		"many small bombs": {strings.Repeat(aliasBomb(strings.Repeat("x", 1<<12), 3)+"---\n", 10), "aliases expand to more than 32 MiB"},
		"depth":            {first + "x: " + strings.Repeat("[", 2000) + strings.Repeat("]", 2000), "more than 1000 deep"},
	} {
		if _, err := manifest.Read(test.text); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestRequireNames(t *testing.T) {
	for text, want := range map[string]string{
		first: "<nil>",
		first + "---\n{apiVersion: v1, kind: Pod}":                  "document 2, line 6: the Pod has no metadata.name",
		"{apiVersion: v1, kind: Pod, metadata: {generateName: p-}}": "only metadata.generateName",
	} {
		objects, err := manifest.Read(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(manifest.RequireNames(objects)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestReadInstalledSkipsWhatItCannotRead(t *testing.T) {
	objects, skipped, err := manifest.ReadInstalled(first + second + "---\na: [hunter2\n---\n" + pod)
	if err != nil || len(objects) != 2 || objects[0].Name != "b" || objects[1].Name != "p" {
		t.Errorf("got %+v, %v", objects, err)
	}
	if got := fmt.Sprint(skipped); len(skipped) != 2 || !strings.Contains(got, "only the last") || strings.Contains(got, "hunter2") {
		t.Errorf("skipped %s", got)
	}
	for _, text := range []string{"a: [b", pod + "\n---\n" + aliasBomb("x", 30)} {
		if _, _, err := manifest.ReadInstalled(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
