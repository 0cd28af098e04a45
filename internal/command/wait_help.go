package command

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/provider"
)

const helpWidth = 100

const waitUsage = `Usage: tfready wait GATE [-ARGUMENT=VALUE]... [-timeout=20m | -once] [-format=json] [-f FILE]

Waits as the gate does in Terraform, and needs no Terraform. Reasons go to standard error.
The exit status is 0 if ready, 1 if not, 2 for a wrong call, and 130 after an interrupt.
`

const waitExamples = `
Examples:
  tfready wait kube_object -api_version=apps/v1 -kind=Deployment -namespace=shop -name=web
  tfready wait gke_cluster -cluster=prod -location=europe-west1 -google.project=shop -timeout=10m
  tfready wait http -url=https://shop.example.com/healthz -outputs=version=json.version -once -format=json
  echo 'yaml = file("app.yaml")' | tfready wait kube_manifest -f - -kubernetes.config_context=prod

"tfready wait GATE -h" lists a gate's arguments.
`

const flagSyntax = `A dot goes into a block. A list repeats its flag, and so does a map, with KEY=VALUE; with nothing
after "=", either is empty. Dashes may stand for underscores. Other users of a machine can see
flags, so give credentials with -f or in their environment variables.
`

const defaultConnection = "With no connection given, it uses the provider's KUBE_* variables, or else kubectl's current context.\n"

func printGates(w io.Writer, gates []provider.Command) {
	fmt.Fprint(w, waitUsage, "\nGates:\n")
	for _, g := range gates {
		summary, _, _ := strings.Cut(plainText(g.Schema.Description), ". ")
		fmt.Fprintf(w, "  %-16s %s\n", g.Name, wrap(strings.TrimSuffix(summary, ".")+".", 19))
	}
	fmt.Fprint(w, waitExamples)
}

func printGateHelp(w io.Writer, g provider.Command) {
	fmt.Fprintf(w, "%s\n%s\n\n%s", strings.Replace(waitUsage, "GATE", g.Name, 1), wrap(plainText(g.Schema.Description), 0), flagSyntax)
	if findBlock(g.Schema, "kubernetes").Name != "" {
		fmt.Fprint(w, defaultConnection)
	}
	fmt.Fprint(w, "\nArguments:\n")
	printArguments(w, "", schema.Block{Attributes: g.Schema.Attributes})
	fmt.Fprint(w, "\nOptions:\n")
	printArguments(w, "", schema.Block{Attributes: waitOptions})
	fmt.Fprint(w, "\nOutputs:\n")
	for _, a := range g.Schema.Attributes {
		if a.IsOutput() && !a.Sensitive && !gate.IsSharedOutput(a.Name) {
			printEntry(w, a.Name, a.Description)
		}
	}
	printEntry(w, "id, ready, ready_at, waited_seconds", "The target, whether and when it passed, and how long that took.")
	for _, nested := range g.Schema.Blocks {
		if nested.Name != "timeouts" {
			printBlock(w, "", nested)
		}
	}
}

func printBlock(w io.Writer, prefix string, block schema.Block) {
	prefix += block.Name + "."
	if block.Repeated {
		fmt.Fprintf(w, "\nBlocks %s, numbered from 0:\n", block.Name)
		prefix += "0."
	} else {
		fmt.Fprintf(w, "\nBlock %s:\n", strings.TrimSuffix(prefix, "."))
	}
	printArguments(w, prefix, block)
	for _, nested := range block.Blocks {
		printBlock(w, prefix, nested)
	}
}

func printArguments(w io.Writer, prefix string, block schema.Block) {
	forms := map[schema.Kind]string{
		schema.String: "=TEXT", schema.Int: "=NUMBER", schema.Bool: "[=false]",
		schema.Strings: "=TEXT ...", schema.Ints: "=NUMBER ...", schema.StringMap: "=KEY=VALUE ...",
	}
	arguments := slices.DeleteFunc(slices.Clone(block.Attributes), schema.Attribute.IsOutput)
	// Required arguments come first.
	for _, required := range []bool{true, false} {
		for _, a := range arguments {
			switch flag := "-" + prefix + a.Name + forms[a.Kind]; {
			case a.Required != required:
			case required:
				printEntry(w, flag+"  (required)", a.Description)
			default:
				printEntry(w, flag, a.Description)
			}
		}
	}
}

func printEntry(w io.Writer, heading, description string) {
	fmt.Fprintf(w, "  %s\n      %s\n", heading, wrap(plainText(description), 6))
}

// wrap breaks text into lines for a place that is the given number of columns from the margin.
func wrap(text string, margin int) string {
	return strings.ReplaceAll(wordwrap.WrapString(text, uint(helpWidth-margin)), "\n", "\n"+strings.Repeat(" ", margin))
}

// plainText removes the Markdown of a description.
func plainText(markdown string) string {
	links := regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)
	return strings.ReplaceAll(links.ReplaceAllString(markdown, "$1"), "`", "")
}
