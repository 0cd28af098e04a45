package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"terraform-provider-readiness/internal/gate/schema"
)

// flagUse is one flag on the command line. Its name has no leading dash, and underscores for the other dashes.
type flagUse struct{ name, value string }

// splitFlags pairs each flag with its value, which follows "=" or is the next word. A boolean needs none.
func splitFlags(block schema.Block, args []string) ([]flagUse, error) {
	var flags []flagUse
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			// The word is not quoted, since it may be part of a secret that the shell has split.
			return nil, fmt.Errorf("word %d after the gate's name is not a flag. Write each argument as -NAME=VALUE, and quote a value that has spaces", i+1)
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		name = strings.ReplaceAll(name, "-", "_")
		attribute, known := findFlag(block, name)
		switch {
		case hasValue:
		case attribute.Kind == schema.Bool:
			value = "true"
		case i+1 < len(args) && (args[i+1] == "-" || !strings.HasPrefix(args[i+1], "-")):
			i++
			value = args[i]
		case known:
			return nil, fmt.Errorf("-%s needs a value: write -%[1]s=VALUE", name)
		}
		flags = append(flags, flagUse{name: name, value: value})
	}
	return flags, nil
}

func findFlag(block schema.Block, name string) (schema.Attribute, bool) {
	if option, isOption := findAttribute(waitOptions, name); isOption {
		return option, true
	}
	steps := strings.Split(name, ".")
	for _, step := range steps[:len(steps)-1] {
		if _, err := strconv.Atoi(step); err != nil {
			block = findBlock(block, step)
		}
	}
	return findAttribute(block.Attributes, steps[len(steps)-1])
}

func findAttribute(attributes []schema.Attribute, name string) (schema.Attribute, bool) {
	i := slices.IndexFunc(attributes, func(a schema.Attribute) bool { return a.Name == name && a.IsArgument() })
	if i < 0 {
		return schema.Attribute{}, false
	}
	return attributes[i], true
}

// findBlock returns the nested block with the given name, or an empty one.
func findBlock(parent schema.Block, name string) schema.Block {
	i := slices.IndexFunc(parent.Blocks, func(b schema.Block) bool { return b.Name == name })
	if i < 0 {
		return schema.Block{}
	}
	return parent.Blocks[i]
}

// addFlags sets the flags' arguments in body. A name that the schema lacks is set too, for the decoder to refuse.
func addFlags(body *hclsyntax.Body, block schema.Block, flags []flagUse) error {
	var names []string
	texts := map[string][]string{}
	for _, flag := range flags {
		if texts[flag.name] == nil {
			names = append(names, flag.name)
		}
		texts[flag.name] = append(texts[flag.name], flag.value)
	}
	for _, name := range names {
		attribute, _ := findFlag(block, name)
		value, err := flagValue(attribute.Kind, texts[name])
		if err == nil {
			err = setArgument(body, strings.Split(name, "."), value)
		}
		if err != nil {
			return fmt.Errorf("-%s %w", name, err)
		}
	}
	return nil
}

// flagValue makes one value of the uses of a flag. The decoder converts texts to numbers and booleans.
func flagValue(kind schema.Kind, texts []string) (cty.Value, error) {
	if slices.Equal(texts, []string{""}) && (kind == schema.Strings || kind == schema.Ints || kind == schema.StringMap) {
		texts = nil
	}
	switch kind {
	case schema.Strings, schema.Ints:
		var elements []cty.Value
		for _, text := range texts {
			if kind == schema.Ints && strings.Contains(text, ",") {
				return cty.NilVal, errors.New("takes one number: repeat the flag for each")
			}
			elements = append(elements, cty.StringVal(text))
		}
		return cty.TupleVal(elements), nil
	case schema.StringMap:
		entries := map[string]cty.Value{}
		for _, text := range texts {
			key, value, isPair := strings.Cut(text, "=")
			if _, repeated := entries[key]; repeated || !isPair {
				return cty.NilVal, errors.New("takes KEY=VALUE, once for each key")
			}
			entries[key] = cty.StringVal(value)
		}
		return cty.ObjectVal(entries), nil
	default:
		if len(texts) > 1 {
			return cty.NilVal, fmt.Errorf("is given %d times, and takes one value", len(texts))
		}
		return cty.StringVal(texts[0]), nil
	}
}

// setArgument sets the argument at a path of blocks, and adds the blocks that are missing. A number after
// a block's name says which of several is meant, counted from 0.
func setArgument(body *hclsyntax.Body, path []string, value cty.Value) error {
	name, rest := path[0], path[1:]
	if len(rest) == 0 {
		body.Attributes[name] = &hclsyntax.Attribute{Name: name, Expr: &hclsyntax.LiteralValueExpr{Val: value}}
		return nil
	}
	index, err := strconv.Atoi(rest[0])
	if err == nil && len(rest) > 1 {
		rest = rest[1:]
	}
	given := slices.DeleteFunc(slices.Clone(body.Blocks), func(b *hclsyntax.Block) bool { return b.Type != name })
	switch {
	case index >= 0 && index < len(given):
		return setArgument(given[index].Body, rest, value)
	case index != len(given):
		return fmt.Errorf("comes before any flag of %s.%d: number the blocks from 0, in order", name, len(given))
	}
	added := &hclsyntax.Block{Type: name, Body: &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}}
	body.Blocks = append(body.Blocks, added)
	return setArgument(added.Body, rest, value)
}
