package child

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const parentVariable = "CHILD_TEST_PARENT"

// TestMain makes this binary the parent that the test kills, when the variable says so.
func TestMain(m *testing.M) {
	if os.Getenv(parentVariable) == "" {
		os.Exit(m.Run())
	}
	dir, _, err := TempDir("readiness-")
	if err != nil {
		panic(err)
	}
	cmd := exec.Command("/bin/sh", "-c", "sleep 600 & wait")
	cmd.Stdout = os.Stdout
	process, err := Start(cmd)
	if err != nil {
		panic(err)
	}
	fmt.Println(dir)
	<-process.Done()
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), parentVariable+"=1")
	pipe, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = parent.Wait() }()
	line, err := bufio.NewReader(pipe).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	dir := strings.TrimSpace(line)
	if _, err := os.Stat(dir); err != nil {
		t.Fatal(err)
	}

	deadline := time.Now().Add(time.Minute)
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	// The child and the grandchild hold the pipe open for as long as they live.
	time.AfterFunc(time.Until(deadline), func() { pipe.Close() })
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("a process outlived its parent: %v", err)
	}
	for ; time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			return
		}
	}
	t.Errorf("%s outlived its parent", dir)
}
