package config

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terraform-provider-readiness/internal/scan/edit"
)

// The HCL parser is recursive, and a stack overflow would end the process. So a file larger than
// smallFile is checked against these limits before it is parsed.
const (
	smallFile    = 32 << 10
	maxBrackets  = 1000
	maxOperators = 50_000
	// Its time for a heredoc is the product of the heredoc's lines and size.
	maxHeredocLines = 10_000
	maxHeredocSize  = 1 << 20
)

// Block is a top-level block, or one local value.
type Block struct {
	// Kind is the block's keyword, such as "resource", or "local". Type is a resource's type.
	Kind, Type, Name string
	// Address is how its own module refers to it, such as "data.http.status" or "var.region".
	Address string
	File    string
	Line    int
	// Ignored lists the rules that a comment above the block silences.
	Ignored []string
	// Offset is where its keyword is in the file.
	Offset int
	// Overridden is true if an override file has a part of it.
	Overridden bool

	// body holds arguments and nested blocks alike, so that both syntaxes are read in one way.
	body *hclsyntax.ObjectConsExpr
}

// labels lists the kinds of block that are read, with the names of their labels.
var labels = map[string][]string{
	"resource": {"type", "name"}, "data": {"type", "name"}, "ephemeral": {"type", "name"}, "action": {"type", "name"},
	"module": {"name"}, "provider": {"name"}, "variable": {"name"}, "output": {"name"}, "locals": nil,
	"terraform": nil, "import": nil, "check": {"name"},
}

var ignoreComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`readiness:ignore\s+([\w, -]+)`) })

func (m *Module) parseNative(path string, text []byte) ([]*Block, hcl.Diagnostics) {
	body, diags := m.parseBody(path, text)
	if diags.HasErrors() {
		return nil, diags
	}
	var blocks []*Block
	for _, b := range body.Blocks {
		if names, known := labels[b.Type]; known && len(names) == len(b.Labels) {
			comment := commentAbove(text[:b.TypeRange.Start.Byte])
			spanBraces(b)
			blocks = append(blocks, newBlocks(b.AsHCLBlock(), b.Body, comment)...)
		}
	}
	return blocks, nil
}

// spanBraces makes the range of a block's body, and of those in it, run from one brace to the other.
// The parser leaves the braces out for a block on one line.
func spanBraces(block *hclsyntax.Block) {
	block.Body.SrcRange = hcl.RangeBetween(block.OpenBraceRange, block.CloseBraceRange)
	for _, nested := range block.Body.Blocks {
		spanBraces(nested)
	}
}

func (m *Module) parseBody(name string, text []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	if len(text) > smallFile {
		if diags := checkLimits(text); diags != nil {
			return nil, diags
		}
	}
	if m.sources[name] == nil {
		m.sources[name] = &edit.File{Path: name, Text: text}
	}
	file, diags := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	return file.Body.(*hclsyntax.Body), diags
}

func failure(line int, summary string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Subject: &hcl.Range{Start: hcl.Pos{Line: line}}}}
}

func checkLimits(text []byte) hcl.Diagnostics {
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	depth, operators := 0, 0
	var heredocs []hcl.Pos
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash,
			hclsyntax.TokenQuestion, hclsyntax.TokenTemplateControl:
			operators++
		case hclsyntax.TokenOHeredoc:
			heredocs = append(heredocs, token.Range.End)
		case hclsyntax.TokenCHeredoc:
			heredocs = heredocs[:max(len(heredocs)-1, 0)]
		}
		if depth > maxBrackets || operators > maxOperators {
			return failure(1, fmt.Sprintf("it nests more than %d brackets or has more than %d operators", maxBrackets, maxOperators))
		}
		if at := token.Range.Start; len(heredocs) > 0 && (at.Line-heredocs[0].Line > maxHeredocLines || at.Byte-heredocs[0].Byte > maxHeredocSize) {
			const advice = "it has a heredoc of more than %d lines or %d MiB. Move that text to a file of its own"
			return failure(heredocs[0].Line-1, fmt.Sprintf(advice, maxHeredocLines, maxHeredocSize>>20))
		}
	}
	return nil
}

// commentAbove returns the comment lines at the end of the text that comes before a block.
func commentAbove(before []byte) string {
	start := bytes.LastIndexByte(before, '\n')
	for start > 0 {
		previous := bytes.LastIndexByte(before[:start], '\n')
		line := bytes.TrimSpace(before[previous+1 : start])
		if len(line) == 0 || line[0] != '#' && line[0] != '/' {
			break
		}
		start = previous
	}
	return string(before[max(start, 0):])
}

func newBlocks(header *hcl.Block, body *hclsyntax.Body, comment string) []*Block {
	if header.Type == "variable" {
		// Only the default is ever read, and types and descriptions are a large part of most modules.
		maps.DeleteFunc(body.Attributes, func(name string, _ *hclsyntax.Attribute) bool { return name != "default" })
		body.Blocks = nil
	}
	b := Block{Kind: header.Type, File: header.DefRange.Filename, Line: header.DefRange.Start.Line, body: asObject(body)}
	b.Offset = header.DefRange.Start.Byte
	if b.Kind == "locals" {
		var locals []*Block
		for _, item := range b.body.Items {
			local := Block{Kind: "local", Name: keyOf(item), Address: "local." + keyOf(item), body: object("value", item.ValueExpr)}
			locals = append(locals, &local)
		}
		return locals
	}
	if len(header.Labels) > 0 {
		b.Name = header.Labels[len(header.Labels)-1]
	}
	if len(header.Labels) == 2 {
		b.Type = header.Labels[0]
	}
	b.Address = strings.TrimPrefix(b.Kind+"."+strings.Join(header.Labels, "."), "resource.")
	if b.Kind == "variable" {
		b.Address = "var." + b.Name
	}
	if alias, found := body.Attributes["alias"]; found && b.Kind == "provider" {
		b.Address += "." + keyword(alias.Expr)
	}
	for _, match := range ignoreComment().FindAllStringSubmatch(comment, -1) {
		b.Ignored = append(b.Ignored, strings.Fields(strings.ReplaceAll(match[1], ",", " "))...)
	}
	return []*Block{&b}
}

// asObject turns a body into an object. A nested block's labels become keys, as they are in JSON.
func asObject(body *hclsyntax.Body) *hclsyntax.ObjectConsExpr {
	result := &hclsyntax.ObjectConsExpr{Items: make([]hclsyntax.ObjectConsItem, 0, len(body.Attributes)+len(body.Blocks))}
	result.SrcRange = body.SrcRange
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		result.Items = append(result.Items, newItem(name, body.Attributes[name].Expr))
	}
	for _, block := range body.Blocks {
		nested := asObject(block.Body)
		for _, label := range slices.Backward(block.Labels) {
			nested = object(label, nested)
			nested.SrcRange = block.Body.SrcRange
		}
		result.Items = append(result.Items, newItem(block.Type, nested))
	}
	return result
}

func object(key string, value hclsyntax.Expression) *hclsyntax.ObjectConsExpr {
	return &hclsyntax.ObjectConsExpr{Items: []hclsyntax.ObjectConsItem{newItem(key, value)}}
}

// sharedKeys holds one expression for each argument name, since the same few names occur in every file.
var sharedKeys sync.Map

func newItem(key string, value hclsyntax.Expression) hclsyntax.ObjectConsItem {
	name, found := sharedKeys.Load(key)
	if !found {
		name, _ = sharedKeys.LoadOrStore(key, &hclsyntax.LiteralValueExpr{Val: cty.StringVal(key)})
	}
	return hclsyntax.ObjectConsItem{KeyExpr: name.(hclsyntax.Expression), ValueExpr: value}
}

func keyOf(item hclsyntax.ObjectConsItem) string {
	if key, wrapped := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr); wrapped {
		return keyword(key.Wrapped)
	}
	return keyword(item.KeyExpr)
}

// keyword reads what may be written with or without quotes, such as a key or `google.west`.
func keyword(expr hclsyntax.Expression) string {
	if reference, bare := expr.(*hclsyntax.ScopeTraversalExpr); bare {
		return strings.Join(namesOf(reference.Traversal), ".")
	}
	text, _ := literal(expr)
	return text
}
