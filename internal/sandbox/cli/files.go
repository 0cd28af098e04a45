package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// requirementsFile is written by the shell into each module that does not name its providers.
const requirementsFile = "sandbox_providers.tf"

const requirements = `terraform {
  required_providers {
    readiness = { source = "` + Source + `" }
  }
}
`

var (
	moduleCall        = regexp.MustCompile(`(?m)^\s*module\s+"`)
	requiredProviders = regexp.MustCompile(`\brequired_providers\s*\{`)
)

// WriteFile writes a file under Dir, and the folders above it.
func (s *Shell) WriteFile(name, content string) error {
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		return err
	}
	if filepath.Ext(path) != ".tf" {
		return nil
	}
	return declareProvider(filepath.Dir(path))
}

// CopyDir copies what is in a folder, such as an example, to the folder name under Dir.
func (s *Shell) CopyDir(from, name string) error {
	source := os.DirFS(from)
	return fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != "." && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || strings.Contains(entry.Name(), ".tfstate") || entry.Name() == ".terraform.lock.hcl":
			return nil
		}
		content, err := fs.ReadFile(source, path)
		if err != nil {
			return err
		}
		return s.WriteFile(filepath.Join(name, path), string(content))
	})
}

// declareProvider leaves a module with exactly one required_providers block.
func declareProvider(dir string) error {
	path := filepath.Join(dir, requirementsFile)
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if declared, err := moduleHas(dir, requiredProviders); err != nil || declared {
		return err
	}
	return os.WriteFile(path, []byte(requirements), 0o644)
}

func moduleHas(dir string, pattern *regexp.Regexp) (bool, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.tf"))
	if err != nil {
		return false, err
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return false, err
		}
		if pattern.Match(content) {
			return true, nil
		}
	}
	return false, nil
}
