package scan

import (
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/edit"
	"terraform-provider-readiness/internal/scan/shell"
)

func uncheckedScripts(r root) (found []advice) {
	for _, n := range r.Nodes {
		unchecked := slices.DeleteFunc(slices.Clone(n.Scripts), func(s *config.Script) bool { return !ignoresErrors(s) })
		if len(unchecked) == 0 {
			continue
		}
		a := advice{at: n, resources: []*node{n}, message: "A remote-exec list runs as one script, and only its last command decides " +
			`the result. If kubectl or helm fails before that, the apply still succeeds. Make "set -e" the first item of inline.`}
		var firsts []edit.Span
		for _, s := range unchecked {
			if items, _ := s.Provisioner.Get("inline").Items(); len(items) > 0 && !strings.Contains(items[0].Text(), "#!") {
				firsts = append(firsts, items[0].Span())
			}
		}
		if len(firsts) == len(unchecked) {
			a.needsReview("a command whose failure went unnoticed now fails the apply")
			a.write = func(w *writer) {
				for _, item := range firsts {
					separator := ", "
					if indent, alone := indentAt(item.File, item.Start); alone {
						separator = ",\n" + indent
					}
					w.edits = append(w.edits, edit.Insert(item.File, item.Start, `"set -e"`+separator))
				}
			}
		}
		found = append(found, a)
	}
	return found
}

var shebangStopsOnError = pattern(`#!.* -\w*e`)

func ignoresErrors(s *config.Script) bool {
	inline := s.Provisioner.Get("inline")
	if !s.Remote || !inline.IsSet() || s.Provisioner.Get("on_failure").Keyword() == "continue" || shebangStopsOnError().MatchString(inline.Trace().Text) {
		return false
	}
	for i, c := range s.Commands {
		if stopsOnError(c) {
			return false
		}
		last := i == len(s.Commands)-1 || c.Next == s.Commands[len(s.Commands)-1]
		if (c.Name == "kubectl" || c.Name == "helm") && !c.Tested && !last && c.Loop == nil {
			return true
		}
	}
	return false
}

// stopsOnError also matches a command that is an interpolation, since that may turn the option on.
func stopsOnError(c *shell.Command) bool {
	return c.Name == "set" && (c.Split("-o").Has("-e") || slices.Contains(c.Args, "errexit")) ||
		c.Name == "trap" && slices.Contains(c.Args, "ERR") || config.Marker().MatchString(c.Name) && len(c.Args) == 0
}
