package shell

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxWordSize stops variables that each repeat the previous one from growing exponentially.
const maxWordSize = 16 << 10

func (r *reader) assign(assignments []*syntax.Assign, s scope) {
	for _, a := range assignments {
		if a.Name == nil || a.Naked {
			continue
		}
		value := r.word(a.Value, s)
		old, wasSet := r.Variables[a.Name.Value]
		uncertain := a.Append || a.Array != nil || a.Index != nil || s.conditional && wasSet && old != value
		if uncertain && !strings.Contains(value, Computed) || len(value) > maxWordSize {
			value = Computed
		}
		r.Variables[a.Name.Value] = value
	}
}

// words expands the words of a command line. A variable without quotes is split at its spaces.
func (r *reader) words(words []*syntax.Word, s scope) (expanded []string) {
	for _, word := range words {
		text := r.word(word, s)
		_, isVariable := word.Parts[0].(*syntax.ParamExp)
		switch {
		case text == "$@" && len(s.arguments) > 0:
			expanded = append(expanded, s.arguments[1:]...)
		case isVariable:
			expanded = append(expanded, strings.Fields(text)...)
		default:
			expanded = append(expanded, text)
		}
	}
	return expanded
}

func (r *reader) word(word *syntax.Word, s scope) string {
	if word == nil {
		return ""
	}
	return r.parts(word.Parts, false, s)
}

func (r *reader) parts(parts []syntax.WordPart, quoted bool, s scope) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(r.parts(part.Parts, true, s))
		case *syntax.ParamExp:
			text.WriteString(r.parameter(part, s))
		case *syntax.CmdSubst:
			text.WriteString(r.substitute(part.Stmts, s))
		case *syntax.ProcSubst:
			r.substitute(part.Stmts, s)
			text.WriteString(Computed)
		default:
			text.WriteString(Computed)
		}
	}
	return text.String()
}

// plain returns the text of a word that has no expansion in it.
func plain(word *syntax.Word) string {
	if len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			return (&syntax.Word{Parts: part.Parts}).Lit()
		}
	}
	return word.Lit()
}

// unescape removes backslashes. Between double quotes only a few characters can be escaped.
func unescape(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("\"\\$`", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func (r *reader) parameter(p *syntax.ParamExp, s scope) string {
	if p.Param == nil || p.Length || p.Excl || p.Slice != nil || p.Repl != nil {
		return Computed
	}
	name := p.Param.Value
	if name == "?" || name == "#" || name == "@" {
		return "$" + name
	}
	if name == "BASH_SOURCE" {
		name = "0"
	}
	value, known := r.Variables[name]
	if i, err := strconv.Atoi(name); err == nil && len(s.arguments) > 0 {
		value, known = "", true
		if i < len(s.arguments) {
			value = s.arguments[i]
		}
	}
	switch {
	case !known:
		return Computed // The environment of the run may set it.
	case p.Exp == nil || p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull:
		return value
	case p.Exp.Op != syntax.DefaultUnset && p.Exp.Op != syntax.DefaultUnsetOrNull:
		return Computed
	case value == "":
		return r.word(p.Exp.Word, s)
	}
	return value
}

// substitute reads the commands in $(...), and returns what stands for their output.
func (r *reader) substitute(statements []*syntax.Stmt, s scope) string {
	if s.onlyTests {
		return Computed
	}
	start := len(r.Commands)
	s.goal = 0
	s.writesFile = false
	r.statements(statements, s)
	if start == len(r.Commands) {
		return Computed
	}
	// Scripts find their own folder with $(dirname "$0") and $(cd "$(dirname "$0")" && pwd).
	first := r.Commands[start]
	if first.Name == "dirname" && len(first.Args) > 0 {
		folder := path.Dir(first.Args[len(first.Args)-1])
		if start+1 < len(r.Commands) && r.Commands[start+1].Name == "cd" && len(r.Commands[start+1].Args) > 0 {
			args := r.Commands[start+1].Args
			return args[len(args)-1]
		}
		return folder
	}
	return first.Output()
}
