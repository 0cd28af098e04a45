package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// parseJSON rewrites each block's body in the native syntax, which is what a suggestion quotes.
func (m *Module) parseJSON(path string, text []byte) ([]*Block, hcl.Diagnostics) {
	// Unlike HCL's JSON parser, the standard one limits nesting.
	var invalid *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &invalid) {
		return nil, failure(1+bytes.Count(text[:invalid.Offset], []byte("\n")), "invalid JSON: "+invalid.Error())
	}
	file, diags := hcljson.Parse(text, path)
	if diags.HasErrors() {
		return nil, diags
	}
	var schema hcl.BodySchema
	for kind, names := range labels {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: kind, LabelNames: names})
	}
	content, _, diags := file.Body.PartialContent(&schema)
	var blocks []*Block
	for i, block := range content.Blocks {
		attributes, problems := block.Body.JustAttributes()
		diags = diags.Extend(problems)
		var native strings.Builder
		for name, attribute := range attributes {
			if hclsyntax.ValidIdentifier(name) {
				fmt.Fprintf(&native, "%s = %s\n", name, nativeSyntax(attribute.Expr))
			}
		}
		body, problems := m.parseBody(fmt.Sprint(path, "#", i), []byte(native.String()))
		if problems.HasErrors() {
			return nil, failure(block.DefRange.Start.Line, problems[0].Summary)
		}
		comments, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "//"}}})
		comment := ""
		if attribute, found := comments.Attributes["//"]; found {
			comment = string(attribute.Expr.Range().SliceBytes(text))
		}
		blocks = append(blocks, newBlocks(block, body, comment)...)
	}
	return blocks, diags
}

func nativeSyntax(expr hcl.Expression) string {
	var parts []string
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		for _, item := range items {
			parts = append(parts, nativeSyntax(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		for _, pair := range pairs {
			if key := nativeSyntax(pair.Key); key != `"//"` {
				parts = append(parts, key+" = "+nativeSyntax(pair.Value))
			}
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	value, _ := expr.Value(nil)
	if value.Type() == cty.String {
		return quoteTemplate([]byte(value.AsString()))
	}
	if value.Type() == cty.Number {
		number, _ := value.AsBigFloat().Float64()
		return fmt.Sprint(number)
	}
	return string(hclwrite.TokensForValue(value).Bytes())
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// quoteTemplate escapes the literal parts of a template, and leaves its interpolations as they are.
func quoteTemplate(template []byte) string {
	tokens, _ := hclsyntax.LexTemplate(template, "", hcl.InitialPos)
	var quoted strings.Builder
	done := 0
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenStringLit {
			quoted.Write(template[done:token.Range.Start.Byte])
			quoted.WriteString(escapes.Replace(string(token.Bytes)))
			done = token.Range.End.Byte
		}
	}
	return `"` + quoted.String() + string(template[done:]) + `"`
}
