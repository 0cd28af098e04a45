package manifest

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	// valueBytes is the estimated size of one value, not counting its text.
	valueBytes = 32
	// maxDepth is how deeply values may be nested. It also stops an alias that contains itself.
	maxDepth = 1000
)

// converter turns one document's nodes into values. kubectl reads YAML 1.1 and sends JSON, so
// yes and off are booleans, dates stay strings, 1.0 is an integer, and every key is a string.
type converter struct {
	start   Position
	aliased *int
	// alias is the outermost alias that is being expanded, if any.
	alias *yaml.Node
	depth int
	// joined is the error for a document that holds a second object with no "---" before it.
	joined error
}

func (c *converter) at(node *yaml.Node) Position {
	return Position{c.start.Document, c.start.Line + node.Line - 1}
}

func (c *converter) value(node *yaml.Node) (any, error) {
	if c.alias != nil {
		if *c.aliased += valueBytes + len(node.Value); *c.aliased > MaxBytes {
			return nil, c.at(c.alias).Errorf("aliases expand to more than %d MiB, which is the limit", MaxBytes>>20)
		}
	}
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxDepth {
		return nil, c.at(node).Errorf("values or aliases nest more than %d deep, which is the limit", maxDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		if c.alias == nil {
			c.alias = node
			defer func() { c.alias = nil }()
		}
		return c.value(node.Alias)
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		return c.sequence(node)
	default:
		return c.scalar(node)
	}
}

func (c *converter) sequence(node *yaml.Node) ([]any, error) {
	items := make([]any, len(node.Content))
	for i, item := range node.Content {
		var err error
		if items[i], err = c.value(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// mapping converts a YAML mapping. If a key is repeated, the last value wins, as in kubectl, even if it
// comes from a << merge.
func (c *converter) mapping(node *yaml.Node) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	var repeatedType error
	repeatsMetadata := false
	for pair := range slices.Chunk(node.Content, 2) {
		value, err := c.value(pair[1])
		if err != nil {
			return nil, err
		}
		if pair[0].Kind == yaml.ScalarNode && pair[0].ShortTag() == "!!merge" {
			if !merge(fields, value) {
				return nil, c.at(pair[0]).Errorf("<< takes a mapping or a list of mappings")
			}
			continue
		}
		key, err := c.key(pair[0])
		if err != nil {
			return nil, err
		}
		if c.depth == 1 && fields[key] != nil && fields["metadata"] != nil {
			repeatsMetadata = repeatsMetadata || key == "metadata"
			if repeatedType == nil && (key == "apiVersion" || key == "kind") {
				repeatedType = c.at(pair[0]).Errorf("%s is set twice; put a --- line between two objects", key)
			}
		}
		fields[key] = value
	}
	if repeatsMetadata {
		c.joined = repeatedType
	}
	return fields, nil
}

func merge(into map[string]any, value any) bool {
	sources, ok := value.([]any)
	if !ok {
		sources = []any{value}
	}
	for _, source := range slices.Backward(sources) {
		fields, ok := source.(map[string]any)
		if !ok {
			return false
		}
		maps.Copy(into, fields)
	}
	return true
}

func (c *converter) key(node *yaml.Node) (string, error) {
	key, err := c.value(node)
	if err != nil {
		return "", err
	}
	switch key := key.(type) {
	case string:
		return key, nil
	case bool:
		return strconv.FormatBool(key), nil
	case int64:
		return strconv.FormatInt(key, 10), nil
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	case map[string]any:
		return "", c.at(node).Errorf("a mapping is used as a key; if this is a {{ template }}, render it first")
	default:
		return "", c.at(node).Errorf("a key is empty or a list")
	}
}

var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (c *converter) scalar(node *yaml.Node) (any, error) {
	tag := node.ShortTag()
	if truth, ok := booleans[node.Value]; ok && (node.Style == 0 || tag == "!!bool") {
		return truth, nil
	}
	if !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float", "!!binary"}, tag) {
		return node.Value, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, c.at(node).Errorf("the value does not fit its tag %s", tag)
	}
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, c.at(node).Errorf("the number is not finite; put it in quotes")
		}
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number), nil
		}
	}
	return value, nil
}

// itemLines returns the lines of a list's items, or nothing for any other node.
func (c *converter) itemLines(node *yaml.Node) []int {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == "items" {
				node = pair[1]
			}
		}
	}
	if node.Kind != yaml.SequenceNode {
		return nil
	}
	lines := make([]int, len(node.Content))
	for i, item := range node.Content {
		lines[i] = c.at(item).Line
	}
	return lines
}
