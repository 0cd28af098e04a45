package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

const byteOrderMark = "\ufeff"

// document is the text between two "---" lines. Each is parsed alone, as kubectl does, so an
// error is never blamed on a neighbour.
type document struct {
	text string
	Position
}

// documents yields those that hold more than comments, starting at their first line of content.
func documents(text string) iter.Seq[document] {
	return func(yield func(document) bool) {
		var at Position
		number, lineNumber, start, end := 0, 0, -1, 0
		for line := range strings.Lines(text) {
			lineNumber++
			lineStart := end
			end += len(line)
			// Files that were joined keep a mark each.
			line = strings.TrimPrefix(line, byteOrderMark)
			if rest, ok := strings.CutPrefix(line, "---"); ok && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n#")) {
				if start >= 0 && !yield(document{text[start:lineStart], at}) {
					return
				}
				number, start, line = number+1, -1, strings.TrimLeft(rest, " \t")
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

var (
	parserMessage = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`(?s)^unknown anchor '(.*)' referenced$`)
)

// syntaxError places the parser's error in the manifest. The parser's texts are fixed, but for
// the one that quotes an anchor, which is what a password that starts with * looks like.
func syntaxError(doc document, err error) error {
	parts := parserMessage.FindStringSubmatch(err.Error())
	if parts == nil {
		return doc.Errorf("this is not valid YAML")
	}
	at, problem := doc.Position, parts[2]
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		at = doc.at(max(0, strings.Index(doc.text, "*"+anchor[1])))
		return at.Errorf("an alias has no anchor in this document; put a value that starts with * in quotes")
	}
	if line, err := strconv.Atoi(parts[1]); err == nil {
		at.Line += line - 1
	} else if strings.Contains(problem, "control characters") {
		at = doc.at(max(0, strings.IndexFunc(doc.text, isControl)))
	}
	return at.Errorf("this is not valid YAML: %s", problem)
}

func isControl(r rune) bool {
	return (r < ' ' && r != '\t' && r != '\r' && r != '\n') || (r >= 0x7f && r < 0xa0 && r != 0x85)
}
