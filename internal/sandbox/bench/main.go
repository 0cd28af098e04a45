// Command bench measures the provider against its targets, and fails if it misses one.
package main

import (
	"flag"
	"fmt"
	"os"

	"terraform-provider-readiness/internal/sandbox/bench/corpus"
)

func main() {
	misses := flag.Bool("misses", false, "list the objects that the status rules judge wrongly")
	flag.Parse()
	if err := corpus.Run(os.Stdout, *misses); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
