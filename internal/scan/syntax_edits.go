package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/edit"
)

// writer collects edits of HCL. Additions to one block or list are gathered, since the edit depends on all of them.
type writer struct {
	edits []edit.Edit
	items ordered[listKey, string]
	// owners gives a node for the block of each listKey.
	owners map[*config.Block]*node
	inside ordered[edit.Span, string]
	atEnd  []edit.Edit
}

// listKey is a list argument of a block, in the nested block "in" unless that is "".
type listKey struct {
	block    *config.Block
	in, name string
}

// ordered is a map of lists that remembers the order of its keys.
type ordered[K comparable, V any] struct {
	keys   []K
	values map[K][]V
}

func (o *ordered[K, V]) add(key K, value V) {
	if o.values == nil {
		o.values = map[K][]V{}
	}
	if o.values[key] == nil {
		o.keys = append(o.keys, key)
	}
	o.values[key] = append(o.values[key], value)
}

func newWriter() *writer { return &writer{owners: map[*config.Block]*node{}} }

func format(text string) string { return string(hclwrite.Format([]byte(text))) }

func (w *writer) replace(span edit.Span, text string) {
	w.edits = append(w.edits, edit.Edit{Span: span, Text: text})
}

// addAfter adds top-level blocks after a block, and after any comment on its last line.
func (w *writer) addAfter(n *node, blocks ...string) {
	span := n.Get().Span()
	offset := span.File.LineEnd(span.End)
	if bytes.Contains(span.File.Text[span.End:offset], []byte("/*")) {
		offset = span.End
	}
	for _, block := range blocks {
		w.edits = append(w.edits, edit.Insert(span.File, offset, "\n\n"+block))
	}
}

// addAtEnd adds a top-level block at the end of a file.
func (w *writer) addAtEnd(file *edit.File, block string) {
	text := "\n" + block + "\n"
	if !bytes.HasSuffix(file.Text, []byte("\n")) {
		text = "\n" + text
	}
	w.atEnd = append(w.atEnd, edit.Insert(file, len(file.Text), text))
}

// addInside adds an argument or a nested block at the end of a block.
func (w *writer) addInside(body config.Value, text string) { w.inside.add(body.Span(), text) }

// addItem adds an item to a list argument, which the block need not have yet. The path may start with a nested block.
func (w *writer) addItem(n *node, item string, path ...string) {
	key := listKey{block: n.Block, name: path[len(path)-1]}
	if len(path) > 1 {
		key.in = path[0]
	}
	present := slices.ContainsFunc(n.All(path...), func(v config.Value) bool { return v.Text() == item })
	if !present && !slices.Contains(w.items.values[key], item) {
		w.owners[n.Block] = n
		w.items.add(key, item)
	}
}

// remove removes a span, and its line if nothing else is on it.
func (w *writer) remove(span edit.Span) { w.replace(wholeLines(span), "") }

func wholeLines(span edit.Span) edit.Span {
	end := span.File.LineEnd(span.End)
	if _, alone := indentAt(span.File, span.Start); alone && len(bytes.TrimSpace(span.File.Text[span.End:end])) == 0 {
		span.Start = span.File.LineStart(span.Start)
		span.End = min(end+1, len(span.File.Text))
	}
	return span
}

func (w *writer) finish() []edit.Edit {
	for _, key := range w.items.keys {
		body := w.owners[key.block].Get()
		items := w.items.values[key]
		argument := key.name + " = [" + strings.Join(items, ", ") + "]"
		if key.in != "" && !body.Get(key.in).IsWritten() {
			w.addInside(body, key.in+" {\n  "+argument+"\n}")
			continue
		}
		if key.in != "" {
			body = body.Get(key.in)
		}
		if existing := body.Get(key.name); existing.IsWritten() {
			w.extendList(existing, items)
		} else {
			w.addInside(body, argument)
		}
	}
	for _, braces := range w.inside.keys {
		w.extendBlock(braces, w.inside.values[braces])
	}
	return append(w.edits, w.atEnd...)
}

// indentAt returns the indentation of an offset's line, and whether nothing but that comes before the offset.
func indentAt(file *edit.File, offset int) (indent string, alone bool) {
	line := file.Text[file.LineStart(offset):offset]
	rest := bytes.TrimLeft(line, " \t")
	return string(line[:len(line)-len(rest)]), len(rest) == 0
}

func (w *writer) extendList(list config.Value, added []string) {
	brackets := list.Span()
	file := brackets.File
	items, _ := list.Items()
	if len(items) == 0 {
		w.edits = append(w.edits, edit.Insert(file, brackets.Start+1, strings.Join(added, ", ")))
		return
	}
	last := items[len(items)-1].Span()
	rest := bytes.TrimLeft(file.Text[last.End:brackets.End], " \t")
	hasComma := bytes.HasPrefix(rest, []byte(","))
	// Where the last item has its line to itself, so do the new ones.
	_, bracketAlone := indentAt(file, brackets.End-1)
	indent, itemAlone := indentAt(file, last.Start)
	if !bracketAlone || !itemAlone || !hasComma && bytes.Contains(rest, []byte(",")) {
		w.edits = append(w.edits, edit.Insert(file, last.End, ", "+strings.Join(added, ", ")))
		return
	}
	if !hasComma {
		w.edits = append(w.edits, edit.Insert(file, last.End, ","))
	}
	w.edits = append(w.edits, edit.Insert(file, file.LineStart(brackets.End-1), indent+strings.Join(added, ",\n"+indent)+",\n"))
}

func (w *writer) extendBlock(braces edit.Span, added []string) {
	file := braces.File
	outer, _ := indentAt(file, braces.Start)
	content := file.Text[braces.Start+1 : braces.End-1]
	first := braces.End - 1 - len(bytes.TrimLeft(content, " \t\n"))
	isEmpty := first == braces.End-1
	inner, alone := indentAt(file, first)
	if !alone || isEmpty {
		inner = outer + "  "
	}
	text := inner + strings.ReplaceAll(strings.Join(added, "\n\n"), "\n", "\n"+inner) + "\n"
	text = strings.ReplaceAll(text, "\n"+inner+"\n", "\n\n")
	_, closesOnOwnLine := indentAt(file, braces.End-1)
	switch end := file.LineStart(braces.End - 1); {
	case closesOnOwnLine && (isEmpty || bytes.HasSuffix(file.Text[:end], []byte("\n\n"))):
		w.edits = append(w.edits, edit.Insert(file, end, text))
	case closesOnOwnLine:
		w.edits = append(w.edits, edit.Insert(file, end, "\n"+text))
	case isEmpty:
		w.replace(edit.Span{File: file, Start: braces.Start + 1, End: braces.End - 1}, "\n"+text+outer)
	default:
		// A block on one line can hold only one argument.
		last := braces.Start + 1 + len(bytes.TrimRight(content, " \t"))
		w.replace(edit.Span{File: file, Start: braces.Start + 1, End: first}, "\n"+inner)
		w.replace(edit.Span{File: file, Start: last, End: braces.End - 1}, "\n\n"+text+outer)
	}
}
