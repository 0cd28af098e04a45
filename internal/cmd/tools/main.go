// Command tools installs the pinned programs that its arguments name, and prints the path of each.
// With no arguments it installs them all.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"

	"terraform-provider-readiness/internal/sandbox/tools"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	programs := tools.All()
	var known []string
	for _, p := range programs {
		known = append(known, p.Name)
	}
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return fmt.Errorf("no program is called %q; there are %v", name, known)
		}
		path, err := programs[i].Path(ctx)
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
