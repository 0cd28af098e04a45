package command

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
)

// readBody parses the file of -f.
func readBody(path string, stdin io.Reader) (*hclsyntax.Body, hcl.Diagnostics) {
	var (
		text string
		err  error
	)
	if path == "-" {
		path = "standard input"
		text, err = input.ReadText(stdin, path)
	} else {
		text, err = readFile(path)
	}
	if err != nil {
		return nil, usageError(fmt.Errorf("-f: %w", err))
	}
	file, diags := hclsyntax.ParseConfig([]byte(text), path, hcl.InitialPos)
	if diags.HasErrors() {
		// After the first mistake the parser reports one for each line, as it does for all of a manifest.
		diags[0].Detail += ` The file holds the gate's arguments in HCL, such as: yaml = file("app.yaml")`
		return nil, diags[:1]
	}
	return file.Body.(*hclsyntax.Body), nil
}

func readFile(path string) (string, error) {
	if input.IsContent(path) {
		return "", errors.New("this takes the path of a file, and was given its content")
	}
	return input.ReadFileOrPipe(context.Background(), input.ExpandHome(path))
}

// decodeBody returns the body as a JSON object with the shape of block.
func decodeBody(body *hclsyntax.Body, block schema.Block) ([]byte, hcl.Diagnostics) {
	file := function.New(&function.Spec{
		Params: []function.Parameter{{Name: "path", Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := readFile(args[0].AsString())
			return cty.StringVal(text), err
		},
	})
	functions := map[string]function.Function{"file": file, "trimspace": stdlib.TrimSpaceFunc, "jsonencode": stdlib.JSONEncodeFunc}
	value, diags := hcldec.Decode(body, specOf(block, true), &hcl.EvalContext{Functions: functions})
	if diags.HasErrors() {
		return nil, diags
	}
	encoded, err := ctyjson.Marshal(value, value.Type())
	if err != nil {
		return nil, usageError(err)
	}
	return encoded, nil
}

// specOf describes block to the decoder. As in Terraform, the provider enforces what a single nested block requires.
func specOf(block schema.Block, enforceRequired bool) hcldec.ObjectSpec {
	spec := hcldec.ObjectSpec{}
	for _, a := range block.Attributes {
		if a.IsArgument() {
			spec[a.Name] = &hcldec.AttrSpec{Name: a.Name, Type: typeOf(a.Kind), Required: a.Required && enforceRequired}
		}
	}
	for _, nested := range block.Blocks {
		if nested.Repeated {
			spec[nested.Name] = &hcldec.BlockListSpec{TypeName: nested.Name, Nested: specOf(nested, true)}
		} else {
			spec[nested.Name] = &hcldec.BlockSpec{TypeName: nested.Name, Nested: specOf(nested, false)}
		}
	}
	return spec
}

func typeOf(kind schema.Kind) cty.Type {
	switch kind {
	case schema.Bool:
		return cty.Bool
	case schema.Int:
		return cty.Number
	case schema.Strings:
		return cty.List(cty.String)
	case schema.Ints:
		return cty.List(cty.Number)
	case schema.StringMap:
		return cty.Map(cty.String)
	default:
		return cty.String
	}
}
