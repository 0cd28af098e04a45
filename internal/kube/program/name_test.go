package program

import (
	"os"
	"path/filepath"
	"testing"
)

func TestANameHoldsNoArgument(t *testing.T) {
	spaced := filepath.Join(t.TempDir(), "my tool.exe")
	if err := os.WriteFile(spaced, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"aws":                          "aws",
		"./bin/get-config_v2.sh":       "./bin/get-config_v2.sh",
		" prog --token hunter2":        "prog",
		"prog\t--token=a/hunter2":      "prog",
		"prog,--token,hunter2":         "prog",
		"TOKEN=hunter2 prog":           "TOKEN",
		`["prog","--token","hunter2"]`: "",
		spaced:                         spaced,
	} {
		if got := Name(command); got != want {
			t.Errorf("Name(%q) = %q, want %q", command, got, want)
		}
	}
}
