package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"

	"terraform-provider-readiness/internal/input"
)

// maxIssuesShown is how many compile errors are listed. Later ones mostly follow from the first.
const maxIssuesShown = 3

// safeMessage matches the parts of CEL's messages that hold only its own words, and the names of types and
// functions. The rest may quote the expression or a value, either of which may be a secret.
var safeMessage = input.LazyRegexp(`^(?:` + strings.Join([]string{
	`found no matching overload for '[^']*' applied to '[^']*'`,
	`expected type '[^']*' but found '[^']*'`,
	`type '[^']*' does not support field selection`,
	`expression of type '[^']*' cannot be range of a comprehension`,
	`type conversion error(?: from '[\w.]*' to '[\w.]*')?`,
	`invalid (?:matches|duration|timestamp|u?int|double) (?:argument|literal)`,
	`invalid (?:RFC 3339 timestamp|UTF-8|argument to has\(\) macro)`,
	`argument must be a simple name`,
	`expression recursion limit exceeded`,
	`max recursion depth exceeded`,
	`no such overload`,
	`(?:division|modulus) by zero`,
	`(?:unsigned )?(?:integer|duration|timestamp) overflow`,
	`index out of range`,
	`illegal base64 data`,
	`error parsing regexp`,
	`unknown time zone`,
	`list elements must (?:be comparable|have the same type)`,
	`Syntax error`,
}, "|") + `)`)

// describeMessage returns what may be shown of a message of CEL's.
func describeMessage(message string) string {
	if safe := safeMessage().FindString(message); safe != "" {
		return safe
	}
	if strings.HasPrefix(message, "undeclared reference") {
		return "this name is not a variable or a function; if it is text, put it in quotes"
	}
	return "CEL's message is withheld because it may quote a secret"
}

// describeIssues lists compile errors by their position, one on each line.
func describeIssues(issues *cel.Issues) string {
	var lines []string
	for _, issue := range issues.Errors() {
		lines = append(lines, "  "+describeMessage(issue.Message)+position(issue.Location))
	}
	lines = slices.Compact(lines)
	return strings.Join(lines[:min(len(lines), maxIssuesShown)], "\n")
}

// position says where in an expression something is, as the end of a sentence. It is empty if that is not known.
func position(at common.Location) string {
	if at == nil || at.Line() < 1 {
		return ""
	}
	return fmt.Sprintf(" (line %d, column %d)", at.Line(), at.Column()+1)
}
