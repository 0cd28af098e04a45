package program

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestStopAllKillsAHungProgramAndItsChildren(t *testing.T) {
	defer func() { programsContext, cancelPrograms = context.WithCancel(context.Background()) }()
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	hung := &Program[string]{Argv: []string{"sh", "-c", `(echo started; exec sleep 3600) > "$0" & wait`, pipe}}
	run := hung.currentRun()
	file, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	child := bufio.NewReader(file)
	if _, err := child.ReadString('\n'); err != nil {
		t.Fatal(err)
	}

	StopAll()
	<-run.done
	// The pipe ends only when the child has exited.
	if _, err := io.ReadAll(child); err != nil || run.err == nil {
		t.Errorf("got %v from the pipe and %v from the run", err, run.err)
	}
}
