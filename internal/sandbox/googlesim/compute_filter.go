package googlesim

import (
	"regexp"
	"slices"
	"strings"
)

// predicate tells whether a filter keeps an item.
type predicate func(object) bool

var filterToken = regexp.MustCompile(`"[^"]*"|'[^']*'|!=|[()=]|[^\s()=!"']+`)

// filterParser reads the part of Compute's filter language that compares
// top-level fields: =, !=, eq and ne, joined by AND, OR and parentheses.
type filterParser struct {
	tokens []string
	bad    bool
	// Compute refuses a filter that has both regular expressions and the newer syntax.
	usesRegexp, usesNewer bool
}

func parseFilter(filter string) (predicate, bool) {
	p := &filterParser{tokens: filterToken.FindAllString(filter, -1)}
	keep := p.conjunction()
	return keep, !p.bad && len(p.tokens) == 0 && (!p.usesRegexp || !p.usesNewer)
}

func (p *filterParser) take() string {
	if len(p.tokens) == 0 {
		p.bad = true
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *filterParser) skip(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.take()
	}
	return found
}

// conjunction binds less tightly than OR, as in all of Google's filters.
func (p *filterParser) conjunction() predicate {
	var terms []predicate
	for len(p.tokens) > 0 && p.tokens[0] != ")" {
		if p.skip("AND") {
			p.usesNewer = true
		}
		terms = append(terms, p.disjunction())
	}
	return func(o object) bool { return !slices.ContainsFunc(terms, func(keep predicate) bool { return !keep(o) }) }
}

func (p *filterParser) disjunction() predicate {
	terms := []predicate{p.comparison()}
	for p.skip("OR") {
		p.usesNewer = true
		terms = append(terms, p.comparison())
	}
	return func(o object) bool { return slices.ContainsFunc(terms, func(keep predicate) bool { return keep(o) }) }
}

func (p *filterParser) comparison() predicate {
	if p.skip("(") {
		inner := p.conjunction()
		p.bad = p.take() != ")" || p.bad
		return inner
	}
	field, operator, value := p.take(), p.take(), strings.Trim(p.take(), `"'`)
	switch operator {
	case "=", "!=":
		p.usesNewer = true
		return func(o object) bool { return (o.text(field) == value) == (operator == "=") }
	case "eq", "ne":
		p.usesRegexp = true
		if pattern, err := regexp.Compile("^(?:" + value + ")$"); err == nil {
			return func(o object) bool { return pattern.MatchString(o.text(field)) == (operator == "eq") }
		}
	}
	p.bad = true
	return nil
}
