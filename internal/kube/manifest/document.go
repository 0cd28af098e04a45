package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

const byteOrderMark = "\ufeff"

// lineEnds converts every line ending to "\n", so that lines are counted as the YAML parser counts them.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// document is the text between two "---" lines. Each is parsed alone, as kubectl does, so that
// JSON and YAML can be mixed, and an error names the right document.
type document struct {
	text string
	Position
}

// documents yields each document that has more than comments, from its first line of content.
func documents(text string) iter.Seq[document] {
	return func(yield func(document) bool) {
		var at Position
		number, lineNumber, start, end := 0, 0, -1, 0
		for line := range strings.Lines(text) {
			lineNumber++
			lineStart := end
			end += len(line)
			// Files that were concatenated may each start with a byte order mark.
			line = strings.TrimPrefix(line, byteOrderMark)
			rest, marked := strings.CutPrefix(line, "---")
			marked = marked && (rest == "" || strings.ContainsAny(rest[:1], " \t\n#"))
			if start >= 0 && (marked || strings.HasPrefix(line, "%YAML")) {
				if !yield(document{text[start:lineStart], at}) {
					return
				}
				start = -1
			}
			if marked {
				number, line = number+1, strings.TrimLeft(rest, " \t")
			}
			if start < 0 && hasContent(line) {
				number = max(number, 1)
				start, at = end-len(line), Position{number, lineNumber}
			}
		}
		if start >= 0 {
			yield(document{text[start:], at})
		}
	}
}

func hasContent(line string) bool {
	trimmed := strings.TrimSpace(line)
	return trimmed != "" && trimmed != "..." && trimmed[0] != '#' && !strings.HasPrefix(line, "%YAML")
}

// at returns the position of a byte of the document.
func (d document) at(offset int) Position {
	return Position{d.Document, d.Line + strings.Count(d.text[:offset], "\n")}
}

func (r *reader) document(doc document) error {
	if !utf8.ValidString(doc.text) {
		return doc.at(max(0, strings.IndexRune(doc.text, utf8.RuneError))).Errorf("the text is not UTF-8; save it in that encoding")
	}
	if values, ok := jsonValues(doc); ok {
		for _, v := range values {
			if err := r.add(v.value, v.Position, nil); err != nil {
				return err
			}
		}
		return nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(doc.text))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(doc, err)
		}
		for _, node := range root.Content {
			c := converter{start: doc.Position, aliased: &r.aliased}
			value, err := c.value(node)
			if err != nil {
				return err
			}
			// Of two objects with no "---" between them the first is lost, and would never be waited for.
			if c.joined != nil && !r.installed {
				return c.joined
			}
			if c.joined != nil {
				r.skipped = append(r.skipped, c.at(node).Errorf("two objects have no --- line between them, so only the last was installed"))
			}
			if err := r.add(value, c.at(node), c.itemLines(node)); err != nil {
				return err
			}
		}
	}
}

type jsonValue struct {
	value any
	Position
}

// jsonValues reads a document that is one JSON object or several in a row. YAML parsers refuse
// the latter, and some of JSON's escapes.
func jsonValues(doc document) ([]jsonValue, bool) {
	if !strings.ContainsAny(strings.TrimSpace(doc.text)[:1], "{[") {
		return nil, false
	}
	var values []jsonValue
	decoder := json.NewDecoder(strings.NewReader(doc.text))
	at, counted := doc.Position, 0
	for len(values) <= MaxObjects {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		var value any
		if err := kjson.Unmarshal(raw, &value); err != nil {
			return nil, false
		}
		start := int(decoder.InputOffset()) - len(raw)
		at.Line += strings.Count(doc.text[counted:start], "\n")
		counted = start
		if object, ok := value.(map[string]any); value != nil && (!ok || len(object) > 0) {
			values = append(values, jsonValue{value, at})
		}
	}
	return values, true
}
