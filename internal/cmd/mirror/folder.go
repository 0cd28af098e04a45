package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// add copies the archives that dir lacks. Lock files hold the hashes of those that it has, so it
// never replaces one, and copies nothing if the release differs from any.
func add(release []archive, dir string) error {
	var missing []archive
	for _, a := range release {
		published, err := readArchive(filepath.Join(dir, filepath.Base(a.path)))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, a)
		case err != nil:
			return err
		case published.contentHash != a.contentHash:
			return fmt.Errorf("%s is another build of %s, and replacing it would break every lock file that pins it: give this build a new VERSION",
				published.path, a.version)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, a := range missing {
		content, err := os.ReadFile(a.path)
		if err != nil {
			return err
		}
		if err := writeWhole(filepath.Join(dir, filepath.Base(a.path)), content); err != nil {
			return err
		}
	}
	return nil
}

// download is an entry of VERSION.json in the provider network mirror protocol.
type download struct {
	URL    string   `json:"url"`
	Hashes []string `json:"hashes"`
}

// writeIndexes writes VERSION.json for each version, and then index.json, which lists them.
func writeIndexes(archives []archive, dir string) error {
	downloads := map[string]map[string]download{}
	for _, a := range archives {
		if downloads[a.version] == nil {
			downloads[a.version] = map[string]download{}
		}
		downloads[a.version][a.platform] = download{URL: filepath.Base(a.path), Hashes: []string{a.contentHash, a.zipHash}}
	}
	versions := map[string]struct{}{}
	for version, platforms := range downloads {
		versions[version] = struct{}{}
		if err := writeIndex(filepath.Join(dir, version+".json"), "archives", platforms); err != nil {
			return err
		}
	}
	return writeIndex(filepath.Join(dir, "index.json"), "versions", versions)
}

func writeIndex[Entry any](path, key string, entries map[string]Entry) error {
	text, err := json.MarshalIndent(map[string]map[string]Entry{key: entries}, "", "  ")
	if err != nil {
		return err
	}
	return writeWhole(path, append(text, '\n'))
}

// writeWhole writes by a rename, since the folder may be served meanwhile.
func writeWhole(path string, content []byte) error {
	partial := path + ".partial"
	if err := os.WriteFile(partial, content, 0o644); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
