package input

import "testing"

func TestExpandHome(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for path, want := range map[string]string{"~": "/home/me", "~/a/b": "/home/me/a/b", "~you/a": "~you/a", "a/~/b": "a/~/b", "": ""} {
		if got := ExpandHome(path); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}
