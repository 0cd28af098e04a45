package config

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"terraform-provider-readiness/internal/scan/edit"
)

// WhyNotEditable returns the reason why a file of a module must not be edited, or "".
func (t *Tree) WhyNotEditable(m *Module, file string) string {
	switch {
	case !m.editable:
		return "it needs an edit in a module that is installed, or outside the repository"
	case strings.Contains(filepath.Base(file), ".json"):
		return "it needs an edit in a .tf.json file"
	case t.excludes(file):
		return "it needs an edit in a file that -exclude names"
	case t.linked[file]:
		return "it needs an edit in a file that a symbolic link shares between modules"
	case m.hasTwins:
		return "its module has different files for Terraform and for OpenTofu"
	case isGenerated(m.sources[file]):
		return "it needs an edit in a generated file"
	case t.isIgnored(m.repository, file):
		return "it needs an edit in a file that .gitignore names"
	}
	return ""
}

var generatedHeader = sync.OnceValue(func() *regexp.Regexp {
	phrases := []string{
		`generated (by|automatically|file|code)`,
		`(auto|automatically|machine)[- ]?generated`,
		`(file|code) (is |was |has been )?generated`,
		`generated\b.*\b(do not|don't) (edit|modify|change)`,
	}
	return regexp.MustCompile(`(?i)^(\s*(#|//).*\n){0,2}\s*(#|//).*(@generated|\b(` + strings.Join(phrases, "|") + `))\b`)
})

// isGenerated reports whether a file starts with a comment that says so, as those of Terragrunt and Terramate do.
func isGenerated(file *edit.File) bool {
	return file != nil && generatedHeader().Match(file.Text[:min(len(file.Text), 512)])
}

// isIgnored reports whether a .gitignore of a repository names a file. The last line that matches decides, in the nearest folder.
func (t *Tree) isIgnored(repository, file string) bool {
	for dir := filepath.Dir(file); len(dir) >= len(repository); dir = filepath.Dir(dir) {
		if _, read := t.ignores[dir]; !read {
			text, _ := readText(filepath.Join(dir, ".gitignore")) // Most folders have none.
			t.ignores[dir] = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
		}
		for i := len(t.ignores[dir]) - 1; i >= 0; i-- {
			pattern, negated := strings.CutPrefix(strings.TrimSpace(t.ignores[dir][i]), "!")
			name, _ := filepath.Rel(dir, file)
			if pattern != "" && pattern[0] != '#' && matches(pattern, filepath.ToSlash(name)) {
				return !negated
			}
		}
		if dir == repository {
			break
		}
	}
	return false
}
