package input

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestPEM(t *testing.T) {
	const want = "-----BEGIN X-----\nAAAA\n-----END X-----\n"
	encoded := base64.StdEncoding.EncodeToString([]byte(want))
	for name, text := range map[string]string{
		"plain":            want,
		"indented":         "  -----BEGIN X-----\n  AAAA\n  -----END X-----",
		"from Windows":     "\ufeff" + strings.ReplaceAll(want, "\n", "\r\n"),
		"carriage returns": strings.ReplaceAll(want, "\n", "\r"),
		"on one line":      strings.ReplaceAll(want, "\n", " "),
		"from JSON":        strings.ReplaceAll(want, "\n", `\n`),
		"base64":           encoded,
		"indented base64":  "  " + encoded[:20] + "\n  " + encoded[20:] + "\n",
	} {
		if got := string(PEM(text)); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if got := string(PEM(strings.TrimSpace(want) + want)); got != want+want {
		t.Errorf("two files joined without a line break: got %q", got)
	}
}
