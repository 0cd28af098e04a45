package input

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestExpandHome(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for path, want := range map[string]string{"~": "/home/me", "~/a/b": "/home/me/a/b", "~you/a": "~you/a", "a/~/b": "a/~/b", "": ""} {
		if got := ExpandHome(path); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestIsContent(t *testing.T) {
	const yaml, json = "kind: Config\nusers:\n- name: admin\n  user: {token: hunter2}\n", `{"kind": "Config", "users": [{"name": "admin", "user": {}}]}`
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for text, want := range map[string]bool{
		yaml: true, json: true, encode(yaml): true, encode(json) + "\n": true, `apiVersion: v1\nkind: Config`: true,
		"": false, "~/.kube/config\n": false, `C:\Users\A B\config`: false, "e30=": false, strings.Repeat("/var", 40): false,
	} {
		if got := IsContent(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
