package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"
)

// archive is the zip file of one version for one platform.
type archive struct {
	path, version, platform string
	// contentHash is a lock file's "h1:", of the files inside. zipHash is its "zh:", of the zip itself.
	contentHash, zipHash string
}

func readArchive(path string) (archive, error) {
	parts := strings.SplitN(strings.TrimSuffix(filepath.Base(path), ".zip"), "_", 3)
	if len(parts) != 3 {
		return archive{}, fmt.Errorf("%s is not named PROVIDER_VERSION_OS_ARCH.zip", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return archive{}, err
	}
	contentHash, err := dirhash.HashZip(path, dirhash.Hash1)
	if err != nil {
		return archive{}, fmt.Errorf("%s: %w", path, err)
	}
	zipHash := fmt.Sprintf("zh:%x", sha256.Sum256(content))
	return archive{path: path, version: parts[1], platform: parts[2], contentHash: contentHash, zipHash: zipHash}, nil
}

// readRelease returns the archives that a checksum file lists. Each must match its checksum.
func readRelease(checksums string) ([]archive, error) {
	text, err := os.ReadFile(checksums)
	if err != nil {
		return nil, err
	}
	var release []archive
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) != 2 || filepath.Ext(fields[1]) != ".zip" {
			continue
		}
		a, err := readArchive(filepath.Join(filepath.Dir(checksums), fields[1]))
		if err != nil {
			return nil, err
		}
		if a.zipHash != "zh:"+fields[0] {
			return nil, fmt.Errorf("%s does not match its checksum in %s: get it again", a.path, checksums)
		}
		release = append(release, a)
	}
	if len(release) == 0 {
		return nil, fmt.Errorf("%s lists no zip file", checksums)
	}
	return release, nil
}

// readFolder returns the archives in a folder, sorted by name.
func readFolder(dir string) ([]archive, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var archives []archive
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".zip" {
			continue
		}
		a, err := readArchive(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		archives = append(archives, a)
	}
	return archives, nil
}
