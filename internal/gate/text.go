package gate

import (
	"slices"
	"strings"
)

// maxTimelineReason keeps the timeline short. The last reason is always given in full.
const maxTimelineReason = 300

// clip cuts a long text at a space, because input.Redact would not recognise half of a secret.
func clip(s string) string {
	if len(s) <= maxTimelineReason {
		return s
	}
	return s[:strings.LastIndexByte(s[:maxTimelineReason], ' ')+1] + "..."
}

// indent indents text, which also keeps Terraform from wrapping its lines.
func indent(s string) string {
	if s = strings.Trim(s, "\n"); s == "" {
		return ""
	}
	return "  " + strings.ReplaceAll(s, "\n", "\n  ")
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
