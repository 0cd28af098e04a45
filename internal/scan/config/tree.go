package config

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Problem is a file or a module call that could not be read.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Unparsed is true for a file of the user's own, which may refer to anything in its module.
	Unparsed bool `json:"-"`
}

// Tree is every module of the repositories that hold the given paths. Every file name in this package is absolute.
type Tree struct {
	// Files counts the files that the paths select.
	Files int

	// here is the current folder, and base is the one to which reported names are relative.
	here, base   string
	repositories []string
	// paths are the given files and folders.
	paths    map[string]bool
	hasFiles bool
	exclude  []string
	// found are the modules in the repositories, in the order of their names.
	found   []*Module
	modules map[string]*Module
	// linked holds the files that are symbolic links, and their targets.
	linked map[string]bool
	// ignores caches the lines of each folder's .gitignore.
	ignores map[string][]string
	roots   []*Root
}

// toolFolders hold copies or caches, and none of the user's modules.
var toolFolders = []string{
	".git", ".hg", ".svn", ".jj", ".terraform", ".terraform.d", ".terragrunt-cache", ".terragrunt-stack", ".terraspace-cache",
	".external_modules", ".infracost", ".tflint.d", ".history", ".idea", ".cache", ".venv", ".tox", "node_modules",
}

func isToolFolder(dir string) bool {
	name := filepath.Base(dir)
	// TF_DATA_DIR can give .terraform any name.
	return slices.Contains(toolFolders, name) || strings.HasPrefix(name, ".") && exists(filepath.Join(dir, "modules", "modules.json"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Load parses the repositories that hold some files and folders. Files that match a pattern of exclude are read,
// since others may refer to their blocks, but are never selected or edited.
func Load(paths, exclude []string) (*Tree, error) {
	t := &Tree{paths: map[string]bool{}, exclude: exclude, modules: map[string]*Module{}, linked: map[string]bool{}, ignores: map[string][]string{}}
	for _, pattern := range exclude {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("invalid -exclude %q: %w", pattern, err)
		}
	}
	var err error
	if t.here, err = resolve("."); err != nil {
		return nil, err
	}
	t.base = t.here
	for _, name := range paths {
		if err := t.add(name); err != nil {
			return nil, err
		}
	}
	if len(paths) == 1 && !t.hasFiles {
		t.base, _ = resolve(paths[0]) // add has resolved it once.
	}
	for _, repository := range t.repositories {
		t.walk(repository)
	}
	readAll(t.found, nil)
	for _, m := range t.found {
		m.own = t.hasFiles || t.underPaths(m.Dir)
		for _, file := range m.paths {
			if t.Selects(file) {
				t.Files++
				m.selected = true
			}
		}
		for _, link := range m.links {
			target, _ := filepath.EvalSymlinks(link) // A broken link is a problem of its module.
			t.linked[link] = true
			t.linked[target] = true
		}
	}
	t.buildRoots()
	return t, nil
}

func resolve(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

func (t *Tree) add(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	folder, file := name, ""
	if !info.IsDir() {
		if folder, file = filepath.Split(name); !isConfigFile(file) {
			return fmt.Errorf("%s is not a folder, or a .tf, .tofu or .tf.json file", name)
		}
		t.hasFiles = true
	}
	if folder, err = resolve(folder); err != nil {
		return err
	}
	t.paths[filepath.Join(folder, file)] = true
	repository := repositoryOf(folder)
	if file != "" && !exists(filepath.Join(repository, ".git")) && filepath.IsLocal(name) && within(repository, t.here) {
		repository = t.here
	}
	if !slices.Contains(t.repositories, repository) {
		t.repositories = append(t.repositories, repository)
	}
	return nil
}

// repositoryOf returns the top of the Git repository that holds a folder. Outside Git, it returns the highest folder
// that calls a module on the way down to it.
func repositoryOf(folder string) string {
	top := folder
	for dir := folder; !isToolFolder(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
		if filepath.Dir(dir) == dir {
			break
		}
		if callsInto(filepath.Dir(dir), filepath.Base(dir)) {
			top = filepath.Dir(dir)
		}
	}
	return top
}

func callsInto(dir, child string) bool {
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed has no module to read.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if !isConfigFile(entry.Name()) {
			return false
		}
		text, _ := readText(filepath.Join(dir, entry.Name()))
		return bytes.Contains(text, []byte(`"./`+child+`/`)) || bytes.Contains(text, []byte(`"./`+child+`"`))
	})
}

func within(name, folder string) bool {
	relative, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(relative)
}

func (t *Tree) walk(repository string) {
	installed := slices.Contains(strings.Split(filepath.ToSlash(repository), "/"), ".terraform")
	// The function returns no error: Module.read reports a folder that cannot be listed.
	_ = filepath.WalkDir(repository, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if t.modules[dir] != nil || dir != repository && isToolFolder(dir) {
			return fs.SkipDir
		}
		m := &Module{Dir: dir, repository: repository, editable: !installed}
		t.found = append(t.found, m)
		t.modules[dir] = m
		return nil
	})
}

func readAll(modules []*Module, edited map[string][]byte) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, m := range modules {
		group.Go(func() error { m.read(edited); return nil })
	}
	_ = group.Wait() // Each module keeps its own problems.
}

func (t *Tree) underPaths(name string) bool {
	for ; !t.paths[name]; name = filepath.Dir(name) {
		if filepath.Dir(name) == name {
			return false
		}
	}
	return true
}

// Selects reports whether the user asked about a file.
func (t *Tree) Selects(file string) bool { return t.underPaths(file) && !t.excludes(file) }

func (t *Tree) excludes(file string) bool {
	return slices.ContainsFunc(t.exclude, func(pattern string) bool { return matches(pattern, t.Relative(file)) })
}

// matches reports whether a pattern matches a relative name or a folder above it. A pattern with no slash matches at any depth.
func matches(pattern, name string) bool {
	if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	return matchesStart(strings.Split(strings.TrimPrefix(path.Clean(pattern), "/"), "/"), strings.Split(name, "/"))
}

func matchesStart(pattern, names []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(names) == 0:
		return false
	case pattern[0] == "**":
		return matchesStart(pattern[1:], names) || matchesStart(pattern, names[1:])
	}
	same, _ := path.Match(pattern[0], names[0]) // An invalid pattern matches nothing.
	return same && matchesStart(pattern[1:], names[1:])
}

// Relative returns a path as seen from the scanned folder, or from the current one if several paths or a file were given.
func (t *Tree) Relative(path string) string {
	name, _ := filepath.Rel(t.base, path)
	return filepath.ToSlash(cmp.Or(name, path))
}

// Rebase turns a result of Relative into a path from the current folder, which may start with "..".
func (t *Tree) Rebase(name string) string {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.base, path)
	}
	fromHere, _ := filepath.Rel(t.here, path) // There is none on another drive.
	return filepath.ToSlash(cmp.Or(fromHere, path))
}

// FromHere returns a path as seen from the current folder, or the whole path if it is not under that folder.
func (t *Tree) FromHere(path string) string {
	if name, err := filepath.Rel(t.here, path); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	return path
}

// Problems lists what could not be read, among the selected files and in the roots that use them.
func (t *Tree) Problems() (problems []Problem) {
	seen := map[Problem]bool{}
	add := func(found []Problem, all bool) {
		for _, p := range found {
			if !seen[p] && !t.excludes(p.File) && (all || t.Selects(p.File)) {
				seen[p] = true
				problems = append(problems, p)
			}
		}
	}
	for _, m := range t.found {
		add(m.problems, false)
	}
	for _, r := range t.roots {
		add(r.problems, true)
	}
	return problems
}

// moduleAt returns the module in a folder, or nil if there is none.
func (t *Tree) moduleAt(dir string) *Module {
	if t.modules[dir] == nil {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return nil
		}
		if t.modules[resolved] == nil {
			t.modules[resolved] = &Module{Dir: resolved}
			t.modules[resolved].read(nil)
		}
		t.modules[dir] = t.modules[resolved]
	}
	if m := t.modules[dir]; len(m.paths) > 0 {
		return m
	}
	return nil
}
