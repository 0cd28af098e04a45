// Package edit applies text edits to files as they were read.
//
// Edits are made against a file's decoded text, which has Unix line ends and no byte order mark. When
// they are applied, every byte outside them stays as it was saved.
package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"terraform-provider-readiness/internal/input"
)

const maxFileSize = 8 << 20

// File is a text file as it was read.
type File struct {
	Path string
	// Text is the decoded text, with Unix line ends.
	Text []byte

	saved []byte
}

// Read reads a regular file of at most 8 MiB.
func Read(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxFileSize>>20)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, Text: saved, saved: saved}
	if text := strings.ReplaceAll(input.Text(saved), "\r\n", "\n"); text != string(saved) {
		f.Text = []byte(text)
	}
	return f, nil
}

// Position returns the line and the column, in characters, of an offset. Both count from 1.
func (f *File) Position(offset int) (line, column int) {
	before := f.Text[:offset]
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[f.LineStart(offset):])
}

// LineStart returns the offset at which the line of an offset starts.
func (f *File) LineStart(offset int) int { return bytes.LastIndexByte(f.Text[:offset], '\n') + 1 }

// LineEnd returns the offset of the line end that follows an offset, or the length of the text.
func (f *File) LineEnd(offset int) int {
	if i := bytes.IndexByte(f.Text[offset:], '\n'); i >= 0 {
		return offset + i
	}
	return len(f.Text)
}

// WithLineEnds gives a text the line ends of the file's first line.
func (f *File) WithLineEnds(text string) string {
	if len(f.saved) == len(f.Text) {
		return text
	}
	if first, _, _ := strings.Cut(input.Text(f.saved), "\n"); strings.HasSuffix(first, "\r") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// Span is a range of bytes in a file's Text.
type Span struct {
	File       *File
	Start, End int
}

// String returns the text in the span.
func (s Span) String() string { return string(s.File.Text[s.Start:s.End]) }

// Edit replaces a span with a text. An empty span inserts it.
type Edit struct {
	Span
	Text string
}

// Insert returns the edit that inserts a text at an offset.
func Insert(f *File, offset int, text string) Edit { return Edit{Span{f, offset, offset}, text} }

// Patch is the edits of one file, in order, with no overlap.
type Patch struct {
	File  *File
	Edits []Edit
}

// Group sorts edits into one patch for each file. Insertions at one offset keep their order. An edit
// inside text that another one replaces is dropped, and any other overlap is an error.
func Group(edits []Edit) ([]Patch, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), a.Start-b.Start, a.End-b.End)
	})
	var patches []Patch
	for _, e := range edits {
		if len(patches) == 0 || patches[len(patches)-1].File != e.File {
			patches = append(patches, Patch{e.File, []Edit{e}})
			continue
		}
		p := &patches[len(patches)-1]
		switch last := p.Edits[len(p.Edits)-1]; {
		case e.Start >= last.End:
			p.Edits = append(p.Edits, e)
		case e.End > last.End:
			line, _ := e.File.Position(e.Start)
			return nil, fmt.Errorf("%s:%d: two edits overlap", e.File.Path, line)
		}
	}
	return patches, nil
}

// Text returns the file's Text after the edits.
func (p Patch) Text() []byte {
	var text []byte
	done := 0
	for _, e := range p.Edits {
		text = append(text, p.File.Text[done:e.Start]...)
		text = append(text, e.Text...)
		done = e.End
	}
	return append(text, p.File.Text[done:]...)
}

// inDecoded returns the edits for the decoded text of the file, which still has its own line ends.
func (p Patch) inDecoded(decoded string) (edits []udiff.Edit) {
	inText, inDecoded := 0, 0
	advance := func(offset int) int {
		for ; inText < offset; inText++ {
			if strings.HasPrefix(decoded[inDecoded:], "\r\n") {
				inDecoded++
			}
			inDecoded++
		}
		return inDecoded
	}
	for _, e := range p.Edits {
		edits = append(edits, udiff.Edit{Start: advance(e.Start), End: advance(e.End), New: p.File.WithLineEnds(e.Text)})
	}
	return edits
}
