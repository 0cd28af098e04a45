package status

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

var (
	statusPath = regexp.MustCompile(`\bobject\.\??status(?:\.\??\w+)+`)
	// stateField matches the fields whose text is shown. Any other text in a status may be a token.
	stateField = regexp.MustCompile(`(?i)(?:phase|state|status|health|reason)$`)
)

// statusPaths lists the fields of the status that an expression names.
func statusPaths(source string) []string {
	paths := statusPath.FindAllString(source, -1)
	for i, path := range paths {
		paths[i] = strings.TrimPrefix(strings.ReplaceAll(path, "?", ""), "object.")
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// readings says what the numbers, flags and states that the expression names are at present.
func (e *Expression) readings(content fields) string {
	var lines []string
	for _, path := range e.paths {
		switch value := content.get(strings.Split(path, ".")...).(type) {
		case bool, int64, float64:
			lines = append(lines, path+" is "+scalarText(value))
		case string:
			if stateField.MatchString(path) {
				lines = append(lines, fmt.Sprintf("%s is %q", path, wait.OneLine(value)))
			}
		}
	}
	return strings.Join(lines, "\n")
}
