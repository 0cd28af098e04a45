package input

import (
	"regexp"
	"strings"
	"sync"
)

// Redacted stands in a message where a secret was.
const Redacted = "(sensitive)"

// secretShapes each match a credential, also when it is quoted, on one line or cut short.
// A group is the label in front of it, which stays.
var secretShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`(BEGIN [A-Z ]*PRIVATE KEY-----)[\w+/=\\\s]+`,
		`([\s"{,](?:(?:id|access|refresh|client)[-_])?(?:token|password|secret|key-data)\\?"?: *\\?["']?)[\w.+/=~-]{16,}`, // a field of YAML or JSON
		`\bya29\.[\w.-]+`, // a Google access token
		`\b(?:eyJ|ewo|ew0K|LS0tLS1|YXBpVmVy)[\w.+/=-]{40,}`, // a JWT, or base64 of JSON, PEM or a kubeconfig
		`[A-Za-z0-9+/=]{200,}`,                              // base64 of anything else
	}, "|"))
})

// Redact strikes from a message what is plainly a credential. Messages quote names and paths, and
// nothing tells a provider that a secret was put in such an argument or variable by mistake.
func Redact(message string) string {
	return secretShapes().ReplaceAllString(message, "${1}${2}"+Redacted)
}
