// Package caller tells how the CLI that started the provider was called. The plugin protocol does not.
package caller

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// defaultParallelism is how many operations both CLIs run at once.
const defaultParallelism = 10

// Arguments are the words of the CLI's command line, after the program's name.
type Arguments []string

// Read returns the CLI's arguments, with those that TF_CLI_ARGS adds. Only Linux shows the command line itself.
func Read() Arguments {
	commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid()))
	return withVariables(strings.Split(string(commandLine), "\x00")[1:], os.Getenv)
}

func withVariables(typed []string, getenv func(string) string) Arguments {
	added := strings.Fields(getenv("TF_CLI_ARGS"))
	if i := slices.IndexFunc(typed, func(word string) bool { return !strings.HasPrefix(word, "-") }); i >= 0 {
		added = append(added, strings.Fields(getenv("TF_CLI_ARGS_"+typed[i]))...)
	}
	return append(added, typed...)
}

// JSON reports whether the CLI's output is meant for a program.
func (a Arguments) JSON() bool {
	value, given := a.flag("json")
	off := value == "false" || value == "0"
	return given && !off
}

// Parallelism returns how many operations the CLI runs at once.
func (a Arguments) Parallelism() int {
	value, _ := a.flag("parallelism")
	if n, err := strconv.Atoi(value); err == nil && n > 0 {
		return n
	}
	return defaultParallelism
}

// flag returns what follows the last use of a flag: the text after "=", or else the next word.
func (a Arguments) flag(name string) (value string, given bool) {
	for i, word := range a {
		flag, after, hasValue := strings.Cut(word, "=")
		if flag != "-"+name && flag != "--"+name {
			continue
		}
		value = after
		given = true
		if !hasValue && i+1 < len(a) {
			value = a[i+1]
		}
	}
	return value, given
}
