package config

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"terraform-provider-readiness/internal/scan/edit"
)

// Module is the files of one folder.
type Module struct {
	Dir string
	// Instances are its uses, in the roots that hold a selected file.
	Instances []*Instance

	repository string
	// paths are its files, and links are those that are symbolic links.
	paths, links []string
	blocks       []*Block
	sources      map[string]*edit.File
	problems     []Problem
	// others are the texts of its test files, and of files that do not parse.
	others []string
	// incomplete is true if a file could not be read at all.
	incomplete bool
	// hasTwins is true if it has a .tofu file that hides a .tf file.
	hasTwins bool
	// own is false for a module that is installed, or is outside the given folders.
	own, editable, selected, instantiated bool
}

// Name returns the module's folder as seen from the top of its repository.
func (m *Module) Name() string {
	name, _ := filepath.Rel(m.repository, m.Dir)
	return filepath.ToSlash(name)
}

// OtherFilesMention reports whether a text may be in a test file of the module, or in a file that could not be parsed.
func (m *Module) OtherFilesMention(text string) bool {
	return m.incomplete || slices.ContainsFunc(m.others, func(other string) bool { return strings.Contains(other, text) })
}

// splitName returns the parts of a name such as main.tf.json.
func splitName(name string) (stem, language, format string) {
	if rest, isJSON := strings.CutSuffix(name, ".json"); isJSON {
		name, format = rest, ".json"
	}
	language = filepath.Ext(name)
	return strings.TrimSuffix(name, language), language, format
}

func isConfigFile(name string) bool {
	_, language, _ := splitName(name)
	return (language == ".tf" || language == ".tofu") && !strings.HasPrefix(name, ".")
}

// read parses the folder. If edited is not nil, it parses again what it has read before, with the texts in edited.
func (m *Module) read(edited map[string][]byte) {
	earlier := m.sources
	m.sources, m.blocks = map[string]*edit.File{}, nil
	if edited == nil {
		m.list()
	} else {
		m.problems, m.others = nil, nil
	}
	var overrides []*Block
	for _, path := range m.paths {
		file := earlier[path]
		var err error
		if text := edited[path]; text != nil {
			file = &edit.File{Path: path, Text: text}
		} else if file == nil {
			file, err = edit.Read(path)
		}
		if err != nil {
			m.problems = append(m.problems, Problem{path, 1, "The file was skipped: " + err.Error(), m.editable})
			m.incomplete = true
			continue
		}
		if stem, _, _ := splitName(filepath.Base(path)); stem == "override" || strings.HasSuffix(stem, "_override") {
			overrides = append(overrides, m.parse(file)...)
		} else {
			m.blocks = append(m.blocks, m.parse(file)...)
		}
	}
	for _, override := range overrides {
		m.override(override)
	}
}

func (m *Module) list() {
	entries, err := os.ReadDir(m.Dir)
	if err != nil {
		m.problems = append(m.problems, Problem{m.Dir, 1, "The folder was skipped: " + err.Error(), m.editable})
	}
	for _, entry := range entries {
		path := filepath.Join(m.Dir, entry.Name())
		m.readTests(path, entry)
		if !isConfigFile(entry.Name()) || entry.IsDir() {
			continue
		}
		// OpenTofu reads main.tofu in place of main.tf.
		if stem, language, format := splitName(entry.Name()); language == ".tf" {
			twin := stem + ".tofu" + format
			if _, found := slices.BinarySearchFunc(entries, twin, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) }); found {
				m.hasTwins = true
				continue
			}
		}
		m.paths = append(m.paths, path)
		if entry.Type()&fs.ModeSymlink != 0 {
			m.links = append(m.links, path)
		}
	}
}

// readTests keeps the text of an entry that is a test file, or of the test files in the tests folder.
func (m *Module) readTests(path string, entry fs.DirEntry) {
	if strings.Contains(entry.Name(), ".tftest.") || strings.Contains(entry.Name(), ".tofutest.") {
		text, _ := readText(path) // The CLI cannot run a test that cannot be read.
		m.others = append(m.others, string(text))
	}
	if path == filepath.Join(m.Dir, "tests") {
		entries, _ := os.ReadDir(path)
		for _, test := range entries {
			m.readTests(filepath.Join(path, test.Name()), test)
		}
	}
}

func (m *Module) parse(file *edit.File) []*Block {
	m.sources[file.Path] = file
	parse := m.parseNative
	if strings.HasSuffix(file.Path, ".json") {
		parse = m.parseJSON
	}
	blocks, diags := parse(file.Path, file.Text)
	if !diags.HasErrors() {
		return blocks
	}
	message := "The file does not parse, and was skipped: " + strings.TrimSpace(diags[0].Summary+". "+diags[0].Detail)
	problem := Problem{file.Path, 1, message, m.editable}
	if diags[0].Subject != nil {
		problem.Line = diags[0].Subject.Start.Line
	}
	m.problems = append(m.problems, problem)
	m.others = append(m.others, string(file.Text))
	return nil
}

func readText(path string) ([]byte, error) {
	file, err := edit.Read(path)
	if err != nil {
		return nil, err
	}
	return file.Text, nil
}

// override applies a block of an override file: its arguments replace those of the same name.
func (m *Module) override(override *Block) {
	i := slices.IndexFunc(m.blocks, func(b *Block) bool { return b.Address == override.Address })
	if i < 0 || override.Kind == "terraform" {
		override.Overridden = true
		m.blocks = append(m.blocks, override)
		return
	}
	m.blocks[i].Overridden = true
	body := m.blocks[i].body
	for _, item := range override.body.Items {
		body.Items = slices.DeleteFunc(body.Items, func(old hclsyntax.ObjectConsItem) bool {
			return keyOf(old) == keyOf(item) && keyOf(item) != "lifecycle"
		})
	}
	body.Items = slices.Concat(override.body.Items, body.Items)
}

// installed returns the folders that init made for a root's module calls, by keys such as "gke.pool".
func (m *Module) installed() map[string]string {
	var manifest struct{ Modules []struct{ Key, Dir string } }
	text, err := readText(filepath.Join(m.Dir, ".terraform", "modules", "modules.json"))
	if err != nil || json.Unmarshal(text, &manifest) != nil {
		return nil
	}
	dirs := map[string]string{}
	for _, entry := range manifest.Modules {
		dirs[entry.Key] = filepath.Join(m.Dir, entry.Dir)
	}
	return dirs
}

// localSource returns the folder that a module block names, or "" if its source is not a local path.
func (m *Module) localSource(call *Block) string {
	source := strings.ReplaceAll(call.Keyword("source"), `\`, "/")
	if first, _, _ := strings.Cut(source, "/"); first != "." && first != ".." {
		return ""
	}
	return filepath.Join(m.Dir, source)
}
