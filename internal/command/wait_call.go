package command

import (
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-readiness/internal/gate/schema"
)

// The values of -format.
const (
	formatText = "text"
	formatJSON = "json"
)

// waitOptions are the flags of tfready wait that are not a gate's arguments.
var waitOptions = []schema.Attribute{
	{Name: "timeout", Description: "How long to wait, such as 90s or 1h. Or READINESS_TIMEOUT. Default 20m."},
	{Name: "once", Kind: schema.Bool, Description: "Check once, and ignore stable_for."},
	{Name: "format", Description: "text (default), or json for one object on standard output, with ready, the outputs that are not sensitive and, if not ready, the reason."},
	{Name: "f", Description: `A file of arguments in HCL, as in the gate's block: name = "web", or yaml = file("app.yaml"). - is standard input. A flag replaces the same argument there.`},
}

// waitCall is what a call of tfready wait asks for.
type waitCall struct {
	// arguments is a JSON object with the shape of the gate's schema.
	arguments []byte
	format    string
}

// readCall reads the words after the gate's name. The flags and the file become one HCL body, which is decoded as
// Terraform decodes a block, so that a mistake gets the same message as in a plan.
func readCall(block schema.Block, args []string, stdin io.Reader) (waitCall, hcl.Diagnostics) {
	call := waitCall{format: formatText}
	flags, err := splitFlags(block, args)
	if err != nil {
		return call, usageError(err)
	}
	options := map[string]string{}
	var arguments []flagUse
	for _, flag := range flags {
		if _, isOption := findAttribute(waitOptions, flag.name); !isOption {
			arguments = append(arguments, flag)
			continue
		}
		if _, repeated := options[flag.name]; repeated {
			return call, usageError(fmt.Errorf("-%s is given twice", flag.name))
		}
		options[flag.name] = flag.value
	}
	limit, err := timeLimit(options)
	if err != nil {
		return call, usageError(err)
	}
	arguments = append(arguments, limit...)
	if format, given := options["format"]; given {
		if err := schema.OneOf(formatText, formatJSON)(format); err != nil {
			return call, usageError(fmt.Errorf("-format: %w", err))
		}
		call.format = format
	}

	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	if path, given := options["f"]; given {
		var diags hcl.Diagnostics
		if body, diags = readBody(path, stdin); diags.HasErrors() {
			return call, diags
		}
	}
	if err := addFlags(body, block, arguments); err != nil {
		return call, usageError(err)
	}
	var diags hcl.Diagnostics
	call.arguments, diags = decodeBody(body, block)
	return call, diags
}

// timeLimit returns -timeout or -once as the data source's own argument. -once wins, so that -timeout may stand
// in a script to which it is added.
func timeLimit(options map[string]string) ([]flagUse, error) {
	const name = "timeouts.read"
	timeout, hasTimeout := options["timeout"]
	if err := schema.DurationAtLeast(0)(timeout); hasTimeout && err != nil {
		return nil, fmt.Errorf("-timeout: %w", err)
	}
	switch once, hasOnce := options["once"]; {
	case once == "true":
		return []flagUse{{name: name, value: "0s"}}, nil
	case hasOnce && once != "false":
		return nil, fmt.Errorf("-once is %q: give it no value, or true or false", once)
	case hasTimeout:
		return []flagUse{{name: name, value: timeout}}, nil
	default:
		return nil, nil
	}
}

func usageError(err error) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Invalid call", Detail: strings.TrimSuffix(err.Error(), ".") + "."}}
}
