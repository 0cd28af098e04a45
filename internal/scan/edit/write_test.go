package edit

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// twoPatches returns patches that put "new" in place of "old" in two files.
func twoPatches(t *testing.T, text string) (patches []Patch) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, []byte(text), 0o640))
		f, err := Read(path)
		must(t, err)
		start := strings.Index(string(f.Text), "old")
		patches = append(patches, Patch{f, []Edit{{Span{f, start, start + 3}, "new\ntext"}}})
	}
	return patches
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func content(t *testing.T, p Patch) string {
	t.Helper()
	text, err := os.ReadFile(p.File.Path)
	must(t, err)
	return string(text)
}

func TestWriteKeepsModeAndLineEnds(t *testing.T) {
	patches := twoPatches(t, "\ufeffa\r\nold\nb")
	diff, err := patches[0].Diff("a")
	must(t, errors.Join(err, Write(patches)))
	info, err := os.Stat(patches[1].File.Path)
	must(t, err)
	if got := content(t, patches[1]); got != "\ufeffa\r\nnew\r\ntext\nb" || info.Mode().Perm() != 0o640 {
		t.Errorf("got %q with mode %v", got, info.Mode())
	}
	if !strings.Contains(diff, " \ufeffa\r\n-old\n+new\r\n+text\n b\n\\ No newline") {
		t.Errorf("the diff is %q", diff)
	}
}

func TestOneBadFileLeavesEveryFileAsItWas(t *testing.T) {
	for want, spoil := range map[string]func(path string) error{
		"changed since it was read": func(path string) error { return os.WriteFile(path, []byte("OLD"), 0o640) },
		"b cannot be written":       func(path string) error { return os.Chmod(path, 0o440) },
		"no such file":              os.Remove,
	} {
		patches := twoPatches(t, "old")
		must(t, spoil(patches[1].File.Path))
		if err := Write(patches); err == nil || !strings.Contains(err.Error(), want) || content(t, patches[0]) != "old" {
			t.Errorf("want %q, got %v, and the first file has %q", want, err, content(t, patches[0]))
		}
	}
	if err := Write(twoPatches(t, "\ufeffold \xff")); err == nil || !strings.Contains(err.Error(), "not valid in its encoding") {
		t.Errorf("got %v", err)
	}
}

func TestAWriteThatFailsHalfwayIsUndone(t *testing.T) {
	patches := twoPatches(t, "old")
	err := write(patches, func(path string, content []byte) error {
		if path == patches[1].File.Path {
			return errors.Join(overwrite(path, content[:1]), errors.New("the disk is full"))
		}
		return overwrite(path, content)
	})
	if err == nil || content(t, patches[0])+content(t, patches[1]) != "oldold" {
		t.Errorf("got %v, with %q and %q", err, content(t, patches[0]), content(t, patches[1]))
	}
}

func TestGroupDropsAnEditInsideAnotherAndRefusesOtherOverlaps(t *testing.T) {
	f := &File{Text: []byte("0123456")}
	patches, err := Group([]Edit{{Span{f, 2, 3}, "x"}, Insert(f, 5, "b"), {Span{f, 1, 5}, "a"}, Insert(f, 5, "c")})
	if must(t, err); string(patches[0].Text()) != "0abc56" {
		t.Errorf("got %s", patches[0].Text())
	}
	if _, err := Group([]Edit{{Span{f, 1, 3}, ""}, {Span{f, 2, 4}, ""}}); err == nil {
		t.Error("overlapping edits were accepted")
	}
}
