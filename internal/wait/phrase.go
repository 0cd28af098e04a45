package wait

import (
	"fmt"
	"strings"
	"unicode"
)

// maxQuoted is how many bytes of another program's text a reason may hold.
const maxQuoted = 600

// OneLine prepares another program's text for a reason: one line, no control characters, bounded.
func OneLine(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(text) > maxQuoted {
		return strings.ToValidUTF8(text[:maxQuoted], "") + "…"
	}
	return text
}

// SomeOf lists the first few names and counts the rest.
func SomeOf(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// Sentence ends s with a full stop. It does not capitalise s, which often starts with an argument's name.
func Sentence(s string) string {
	s = strings.TrimSpace(s)
	if s == "" || strings.ContainsAny(s[len(s)-1:], ".?!") || strings.Contains(s, "\n") {
		return s
	}
	return s + "."
}
