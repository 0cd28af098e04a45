// Command schema prints the built provider's schema, as Terraform reports it, for tfplugindocs.
package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	shell, err := cli.NewShell(ctx, cli.Terraform)
	if err != nil {
		return err
	}
	defer shell.Close()
	if err := shell.WriteFile("main.tf", ""); err != nil {
		return err
	}
	cmd := shell.Command(ctx, "providers", "schema", "-json")
	cmd.Stderr = os.Stderr
	schema, err := cmd.Output()
	if err != nil {
		return err
	}
	// tfplugindocs finds a provider outside HashiCorp's namespace by its bare name only.
	_, err = fmt.Print(strings.Replace(string(schema), strconv.Quote(cli.Source), `"readiness"`, 1))
	return err
}
