package wait

import (
	"fmt"
	"strings"
	"unicode"

	"terraform-provider-readiness/internal/input"
)

// maxQuoted is how many bytes of another program's text a reason may hold.
const maxQuoted = 600

// maxRedacted is how much of a long text is searched for a secret that starts in the part that is kept.
const maxRedacted = 16 << 10

// OneLine prepares another program's text for a reason: one line, no control characters, bounded.
func OneLine(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(text) > maxQuoted {
		// Half of a secret would not be recognised later.
		text = input.Redact(text[:min(len(text), maxRedacted)])
	}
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
