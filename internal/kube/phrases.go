package kube

import (
	"fmt"
	"strings"
	"unicode"
)

const maxQuotedRunes = 400

// oneLine makes text from elsewhere fit for a reason: one line, no control characters, bounded.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > maxQuotedRunes {
		return string(runes[:maxQuotedRunes]) + "..."
	}
	return string(runes)
}

// someOf lists the first few names and counts the rest.
func someOf(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
