package edit

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"terraform-provider-readiness/internal/input"
)

const utf8Mark = "\ufeff"

// encodings gives the encoding that each byte order mark selects.
var encodings = map[string]encoding.Encoding{
	utf8Mark:   unicode.UTF8BOM,
	"\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// bytes returns the edited file in the encoding in which it was saved.
func (p Patch) bytes() ([]byte, error) {
	decoded := input.Text(p.File.saved)
	edited, err := udiff.Apply(decoded, p.inDecoded(decoded))
	if err != nil {
		return nil, err
	}
	for mark, e := range encodings {
		if !bytes.HasPrefix(p.File.saved, []byte(mark)) {
			continue
		}
		if again, err := e.NewEncoder().String(decoded); err != nil || again != string(p.File.saved) {
			return nil, errors.New("it has bytes that are not valid in its encoding, which an edit would change")
		}
		return e.NewEncoder().Bytes([]byte(edited))
	}
	return []byte(edited), nil
}

// Diff returns the patch as a unified diff of the file with the given name.
func (p Patch) Diff(name string) (string, error) {
	decoded := input.Text(p.File.saved)
	edited, err := udiff.Apply(decoded, p.inDecoded(decoded))
	if err != nil {
		return "", err
	}
	if bytes.HasPrefix(p.File.saved, []byte(utf8Mark)) {
		decoded = utf8Mark + decoded
		edited = utf8Mark + edited
	}
	// An edit may write some lines again as they were, so the two texts are compared.
	return udiff.ToUnified("a/"+name, "b/"+name, decoded, udiff.Lines(decoded, edited), udiff.DefaultContextLines)
}

// Write applies every patch, or none. It refuses a file that has changed since it was read.
// Files are written in place, so that they keep their mode, owner and links.
func Write(patches []Patch) error { return write(patches, overwrite) }

func write(patches []Patch, save func(path string, content []byte) error) error {
	contents := make([][]byte, len(patches))
	for i, p := range patches {
		err := p.File.checkWritable()
		if err == nil {
			contents[i], err = p.bytes()
		}
		if err != nil {
			return fmt.Errorf("%s cannot be written, so no file was changed: %w", p.File.Path, err)
		}
	}
	for i, p := range patches {
		err := save(p.File.Path, contents[i])
		if err == nil {
			continue
		}
		var notRestored error
		for _, written := range patches[:i+1] {
			notRestored = errors.Join(notRestored, overwrite(written.File.Path, written.File.saved))
		}
		if notRestored != nil {
			return fmt.Errorf("%s cannot be written: %w. Restore these files from version control: %w", p.File.Path, err, notRestored)
		}
		return fmt.Errorf("%s cannot be written, so no file was changed: %w", p.File.Path, err)
	}
	return nil
}

func (f *File) checkWritable() error {
	file, err := os.OpenFile(f.Path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o222 == 0 {
		return errors.New("it is read-only") // The superuser can open it all the same.
	}
	var now bytes.Buffer
	if _, err := now.ReadFrom(file); err != nil {
		return err
	}
	if !bytes.Equal(now.Bytes(), f.saved) {
		return errors.New("it has changed since it was read")
	}
	return nil
}

// overwrite truncates last, so that on a full disk the old content still has room to be put back.
func overwrite(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Truncate(int64(len(content)))
	}
	return errors.Join(err, file.Close())
}
