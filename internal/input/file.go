package input

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
)

// maxFileBytes bounds a kubeconfig, a key or a token file, so that a path such as /dev/zero is refused quickly.
const maxFileBytes = 32 << 20

// pipeRead is the one read of a named pipe. Its result is set before done is closed.
type pipeRead struct {
	done chan struct{}
	text string
	err  error
}

// pipeReads maps a path to its *pipeRead.
var pipeReads sync.Map

// ReadFileOrPipe returns the decoded text of a configuration or credentials file, or an error if ctx ends first.
// A regular file is read anew each time. Anything else, such as the pipe of a shell's <(command),
// may be written only once, so it is read once and its text is kept.
func ReadFileOrPipe(ctx context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.Mode().IsRegular() || info.IsDir() {
		return readBounded(path)
	}
	stored, started := pipeReads.LoadOrStore(path, &pipeRead{done: make(chan struct{})})
	read := stored.(*pipeRead)
	if !started {
		go func() {
			defer close(read.done)
			read.text, read.err = readBounded(path)
		}()
	}
	select {
	case <-read.done:
		return read.text, read.err
	case <-ctx.Done():
		return "", fmt.Errorf("%s is a pipe, and nothing has finished writing to it", path)
	}
}

func readBounded(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadText(file, path)
}

// ReadText returns the decoded text of a stream, which has the same size limit as a file. name is for the error.
func ReadText(stream io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(stream, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFileBytes>>20)
	}
	return Text(data), err
}
