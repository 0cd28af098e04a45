package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeRelease writes an archive of program for each platform, and returns the checksum file.
func writeRelease(t *testing.T, version, program string, platforms ...string) string {
	t.Helper()
	dir := t.TempDir()
	sums := "0000  terraform-provider-readiness_" + version + "_manifest.json\r\n"
	for _, platform := range platforms {
		var content bytes.Buffer
		writer := zip.NewWriter(&content)
		file, err := writer.Create("terraform-provider-readiness_v" + version)
		check(t, err)
		io.WriteString(file, program+platform)
		check(t, writer.Close())
		name := fmt.Sprintf("terraform-provider-readiness_%s_%s.zip", version, platform)
		check(t, os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o644))
		sums += fmt.Sprintf("%x  %s\r\n", sha256.Sum256(content.Bytes()), name)
	}
	path := filepath.Join(dir, "SHA256SUMS")
	check(t, os.WriteFile(path, []byte(sums), 0o644))
	return path
}

// listed returns the keys that an index of the mirror lists.
func listed(t *testing.T, mirror, index, key string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(mirror, address, index))
	check(t, err)
	var content map[string]map[string]download
	check(t, json.Unmarshal(text, &content))
	return strings.Join(slices.Sorted(maps.Keys(content[key])), " ")
}

func TestAMirrorKeepsWhatItHas(t *testing.T) {
	mirror := t.TempDir()
	check(t, run(writeRelease(t, "0.3.0", "old", "linux_amd64"), mirror, io.Discard))
	check(t, run(writeRelease(t, "0.4.0", "new", "linux_amd64"), mirror, io.Discard))
	check(t, run(writeRelease(t, "0.3.0", "old", "linux_amd64", "darwin_arm64"), mirror, io.Discard))

	err := run(writeRelease(t, "0.3.0", "rebuilt", "windows_amd64", "linux_amd64"), mirror, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "a new VERSION") {
		t.Errorf("another build of a version gave %v", err)
	}
	check(t, run(writeRelease(t, "0.4.0", "new", "linux_amd64"), mirror, io.Discard))
	if got := listed(t, mirror, "index.json", "versions"); got != "0.3.0 0.4.0" {
		t.Errorf("the versions are %s", got)
	}
	if got := listed(t, mirror, "0.3.0.json", "archives"); got != "darwin_arm64 linux_amd64" {
		t.Errorf("the platforms of 0.3.0 are %s", got)
	}
}

func TestABrokenReleaseIsRefused(t *testing.T) {
	const name = "terraform-provider-readiness_0.3.0_linux_amd64.zip"
	other := filepath.Join(filepath.Dir(writeRelease(t, "0.3.0", "other", "linux_amd64")), name)
	for want, damage := range map[string]func(checksums, archive string) error{
		"does not match its checksum": func(_, archive string) error { return os.Rename(other, archive) },
		"not a valid zip file":        func(_, archive string) error { return os.Truncate(archive, 10) },
		"no such file":                func(_, archive string) error { return os.Remove(archive) },
		"lists no zip file":           func(checksums, _ string) error { return os.Truncate(checksums, 0) },
	} {
		checksums, mirror := writeRelease(t, "0.3.0", "program", "linux_amd64"), t.TempDir()
		check(t, damage(checksums, filepath.Join(filepath.Dir(checksums), name)))
		if err := run(checksums, mirror, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left, _ := os.ReadDir(mirror); len(left) > 0 {
			t.Errorf("%s: the mirror has %v", want, left)
		}
	}
}
