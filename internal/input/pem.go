// Package input reads certificates, keys and paths in the forms in which people give them,
// and knows a secret that was given in the wrong place.
package input

import (
	"encoding/base64"
	"strings"
)

// PEM returns text as plain PEM. It undoes base64, a byte order mark and the indentation of a heredoc.
func PEM(text string) []byte {
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
		text = string(decoded)
	}
	var data []byte
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		data = append(append(data, strings.TrimSpace(line)...), '\n')
	}
	return data
}
