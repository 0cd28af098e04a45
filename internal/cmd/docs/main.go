// Command docs edits the pages that tfplugindocs has written.
//
//	docs DIR
//
// The kubernetes block is the same on the provider and on each gate, so a gate's page links to the
// provider's in place of repeating it. A gate states its category once, on the page of its resource,
// and its data source and action get the same.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
)

const pointer = "The arguments are those of the [provider's `kubernetes` block](../index.md#nestedblock--kubernetes).\n"

var (
	// kubernetesSchema matches the block's heading, its sections, and the start of the next block if there is one.
	kubernetesSchema = regexp.MustCompile("(?s)(### Nested Schema for `kubernetes`\n\n).*?(\n<a id=\"nestedblock--[^k]|\\z)")
	category         = regexp.MustCompile(`(?m)^subcategory: ".+"$`)
	noCategory       = regexp.MustCompile(`(?m)^subcategory: ""$`)
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: docs DIR")
	}
	pages, err := filepath.Glob(filepath.Join(os.Args[1], "*", "*.md"))
	if err != nil {
		log.Fatal(err)
	}
	for _, page := range pages {
		if err := edit(page); err != nil {
			log.Fatal(err)
		}
	}
}

func edit(page string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	text = kubernetesSchema.ReplaceAll(text, []byte("${1}"+pointer+"${2}"))
	if folder := filepath.Base(filepath.Dir(page)); folder == "data-sources" || folder == "actions" {
		line, err := categoryOf(filepath.Join(page, "..", "..", "resources", filepath.Base(page)))
		if err != nil {
			return err
		}
		text = noCategory.ReplaceAllLiteral(text, line)
	}
	return os.WriteFile(page, text, 0o644)
}

// categoryOf returns the line of a page's front matter that names its category.
func categoryOf(page string) ([]byte, error) {
	text, err := os.ReadFile(page)
	if err != nil {
		return nil, err
	}
	line := category.Find(text)
	if line == nil {
		return nil, fmt.Errorf("%s has no subcategory: add one to its template", page)
	}
	return line, nil
}
