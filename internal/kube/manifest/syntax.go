package manifest

import (
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"terraform-provider-readiness/internal/input"
)

// maxSearched is the largest document that is parsed again to find the line of an error.
const maxSearched = 1 << 20

var (
	parserMessage = input.LazyRegexp(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	// For the errors that inBlock and inFlow match, the parser gives the line on which the enclosing value
	// starts, counted from 0.
	inBlock       = input.LazyRegexp(`^did not find expected (key|'-' indicator)`)
	inFlow        = input.LazyRegexp(`^did not find expected (',' or|node content|<document start>)|^found undefined tag handle`)
	unknownAnchor = input.LazyRegexp(`(?s)^unknown anchor '(.*)' referenced$`)
)

// syntaxError adds the document and line to the parser's error. Only one of the parser's messages
// quotes the input, an unknown anchor. It is replaced, since that may be a password that starts with *.
func syntaxError(doc document, err error) error {
	parts := parserMessage().FindStringSubmatch(err.Error())
	if parts == nil {
		return doc.Errorf("this is not valid YAML")
	}
	at, problem := doc.Position, parts[2]
	if anchor := unknownAnchor().FindStringSubmatch(problem); anchor != nil {
		at = doc.at(max(0, strings.Index(doc.text, "*"+anchor[1])))
		return at.Errorf("an alias has no anchor in this document; put a value that starts with * in quotes")
	}
	switch line, _ := strconv.Atoi(parts[1]); {
	case strings.Contains(problem, "control characters"):
		at = doc.at(max(0, strings.IndexFunc(doc.text, isControl)))
	case (inBlock().MatchString(problem) || strings.Contains(problem, "tab character")) && len(doc.text) <= maxSearched:
		at.Line += firstLineToFail(doc.text, err)
	case inBlock().MatchString(problem), inFlow().MatchString(problem):
		at.Line += line
	default:
		at.Line += max(0, line-1)
	}
	return at.Errorf("this is not valid YAML: %s%s", problem, likelyCause(doc, at))
}

// likelyCause names a common copy-and-paste mistake on the failing line or the line above it.
func likelyCause(doc document, at Position) string {
	cause, number := "", doc.Line
	for line := range strings.Lines(doc.text) {
		if number > at.Line {
			break
		}
		switch trimmed := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(trimmed, "//") && number == doc.Line:
			cause = "; comments start with #, not //"
		case number < at.Line-1:
		case strings.HasPrefix(trimmed, "\t"):
			cause = "; indent with spaces, not tabs"
		case strings.HasPrefix(trimmed, "```"):
			cause = "; remove the Markdown fence"
		case strings.HasPrefix(trimmed, "{{"):
			cause = "; if this is a {{ template }}, render it first"
		case strings.Contains(line, "\u00a0"):
			cause = "; replace the no-break space with a plain one"
		}
		number++
	}
	return cause
}

func isControl(r rune) bool {
	return (r < ' ' && r != '\t' && r != '\n') || (r >= 0x7f && r < 0xa0 && r != 0x85)
}

// firstLineToFail returns the failing line, counted from 0: the last line of the shortest prefix
// of text that gives the same error.
func firstLineToFail(text string, err error) int {
	lines := strings.SplitAfter(text, "\n")
	return sort.Search(len(lines)-1, func(last int) bool {
		again := yaml.Unmarshal([]byte(strings.Join(lines[:last+1], "")), &yaml.Node{})
		return again != nil && again.Error() == err.Error()
	})
}
