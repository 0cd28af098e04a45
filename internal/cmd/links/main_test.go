package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

const guide = "---\npage_title: Guide\n---\n# It's `stable_for`, [or](../README.md) not\n## Limits\n## Limits\n" +
	"<a id=\"nestedblock--gke\"></a>\n```sh\n# comment\n```\n"

func TestLinks(t *testing.T) {
	for markdown, works := range map[string]bool{
		"[a](docs/guide.md) [b](docs) [c](#top)":   true,
		"[a](docs/guide.md#its-stable_for-or-not)": true,
		"[a](docs/guide.md#limits-1)":              true,
		"[a](docs/guide.md#nestedblock--gke)":      true,
		"[a](https://example.com/missing.md)":      true,
		"`[a](missing.md)`":                        true,
		"[a](missing.md)":                          false,
		"![a](missing.png)":                        false,
		"[a][b]\n\n[b]: missing.md":                false,
		"| a |\n|---|\n| [b](missing.md) |":        false,
		"[a](#limits)":                             false,
		"[a](docs/guide.md#limits-2)":              false,
		"[a](docs/guide.md#comment)":               false,
		"[a](docs/guide.md#page_title-guide)":      false,
	} {
		dir := filepath.Join(t.TempDir(), "project")
		files := fstest.MapFS{"README.md": {Data: []byte("# Top\n\n" + markdown)}, "docs/guide.md": {Data: []byte(guide)}}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		if err := run([]string{dir}); (err == nil) != works {
			t.Errorf("%q: got %v", markdown, err)
		}
	}
	if run([]string{t.TempDir()}) == nil {
		t.Error("a folder with no page passed")
	}
}
