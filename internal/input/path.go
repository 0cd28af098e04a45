package input

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome replaces a leading "~" by the home directory. It leaves "~user" and any other path as they are.
func ExpandHome(path string) string {
	rest, found := strings.CutPrefix(path, "~")
	if !found || (rest != "" && !os.IsPathSeparator(rest[0])) {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
