// Command docs edits the pages that tfplugindocs has written. The kubernetes block is the same on
// the provider and on each gate, so a gate's page links to the provider's in place of repeating it.
//
//	docs DIR
package main

import (
	"log"
	"os"
	"path/filepath"
	"regexp"
)

const pointer = "The arguments are those of the [provider's `kubernetes` block](../index.md#nestedblock--kubernetes).\n"

// kubernetesSchema matches the block's heading, its sections, and the start of the next block if there is one.
var kubernetesSchema = regexp.MustCompile("(?s)(### Nested Schema for `kubernetes`\n\n).*?(\n<a id=\"nestedblock--[^k]|\\z)")

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: docs DIR")
	}
	pages, err := filepath.Glob(filepath.Join(os.Args[1], "*", "*.md"))
	if err != nil {
		log.Fatal(err)
	}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err == nil {
			err = os.WriteFile(page, kubernetesSchema.ReplaceAll(text, []byte("${1}"+pointer+"${2}")), 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
