package progress

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"sync"
)

// cliStreams maps the names of standard output and standard error to their descriptors. The
// provider's own streams lead only to the CLI's debug log, so these names mean the CLI's.
var cliStreams = map[string]int{
	"/dev/stdout": 1, "/dev/fd/1": 1, "/proc/self/fd/1": 1,
	"/dev/stderr": 2, "/dev/fd/2": 2, "/proc/self/fd/2": 2,
}

const cliStreamAdvice = "Pipe the CLI's output, as in: terraform apply 2>&1 | cat (Linux only; use set -o pipefail). " +
	"Or set progress_file to /dev/tty in a terminal, or to a file of its own that you follow with tail -f."

// openFlags finds a descriptor's flags, in octal, in /proc/PID/fdinfo.
var openFlags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^flags:\s*([0-7]+)`) })

// streamPath returns a path that opens a descriptor of the process pid, or why lines written there would be lost.
func streamPath(pid, descriptor int) (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("a provider can write to the CLI's output only on Linux")
	}
	path := fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.Mode()&fs.ModeSocket != 0:
		return "", errors.New("the CLI's output is a socket, which another process cannot open")
	case info.Mode().IsRegular() && !appends(pid, descriptor):
		return "", errors.New("the CLI's output is redirected to a file with >, where the CLI would overwrite the gates' lines; >> works")
	default:
		return path, nil
	}
}

func appends(pid, descriptor int) bool {
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, descriptor))
	match := openFlags().FindSubmatch(info)
	if match == nil {
		return false
	}
	flags, _ := strconv.ParseInt(string(match[1]), 8, 64)
	return flags&int64(os.O_APPEND) != 0
}
