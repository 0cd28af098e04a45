package program

import (
	"os/exec"
	"strings"
	"unicode"
)

// Name returns as much of a command as a message may quote. A whole command line is often given
// in place of the program's name, and its arguments can hold a secret.
func Name(command string) string {
	command = strings.TrimSpace(command)
	end := strings.IndexFunc(command, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`/\.-_~+:`, r)
	})
	if end < 0 {
		return command
	}
	// A real program's path may have a space in it.
	if _, err := exec.LookPath(command); err == nil {
		return command
	}
	return command[:end]
}
