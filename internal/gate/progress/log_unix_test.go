//go:build unix

package progress

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"
)

func TestAFileThatCannotBeWrittenIsLoggedAndAWrongPathWarnsOnce(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe that nobody reads")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, filepath.Join(dir, "no", "such"), pipe} {
		var log bytes.Buffer
		ctx, progress := tflogtest.RootLogger(t.Context(), &log), Log{Path: path}
		progress.report(ctx, line{reason: "first"}, false)
		progress.report(ctx, line{reason: "second"}, false)
		if got := log.String(); strings.Count(got, "cannot be written") != 1 || !strings.Contains(got, "second") {
			t.Errorf("%s: got the log %s", path, got)
		}
		if first, again := progress.Warning(), progress.Warning(); (len(first) == 0) != (path == pipe) || len(again) > 0 {
			t.Errorf("%s: got %v, and then %v", path, first, again)
		}
	}
}

func TestAFullPipeDelaysOnlyTheFirstLineThatMeetsIt(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	progress := Log{Path: pipe}
	for progress.lastErr == nil {
		progress.report(t.Context(), line{reason: strings.Repeat("word ", 200)}, false)
	}
	// With the full timeout for each line, these would take 100 seconds.
	start := time.Now()
	for range 500 {
		progress.report(t.Context(), line{reason: strings.Repeat("word ", 200)}, false)
	}
	if took := time.Since(start); took > 250*writeTimeout || len(progress.Warning()) > 0 {
		t.Errorf("took %s, with the error %v", took, progress.lastErr)
	}
}
