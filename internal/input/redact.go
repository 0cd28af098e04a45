package input

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Redacted replaces a secret in a message.
const Redacted = "(sensitive)"

// minSecretLength is the length below which a secret is not redacted: "1" or "true" would match in every message.
const minSecretLength = 8

// secretShapes each match a credential, also when it is quoted, on one line or cut short.
// A capture group is the label in front of the credential, which stays.
var secretShapes = LazyRegexp(strings.Join([]string{
	`(BEGIN [A-Z ]*PRIVATE KEY-----)[\w+/=\\\s]+`,
	`([\s"{,](?:(?:id|access|refresh|client)[-_])?(?:` + credentialWords + `)\\?"?: *\\?["']?)[\w.+/=~-]{16,}`, // a field of YAML or JSON
	`(\b(?:Bearer|Basic) )[\w.+/=~-]{16,}`,                                                                     // an Authorization header
	`\bya29\.[\w.-]+`,                                                                                          // a Google access token
	`\b(?:eyJ|ewo|ew0K|LS0tLS1|YXBpVmVy)[\w.+/=-]{40,}`,                                                        // a JWT, or base64 of JSON, PEM or a kubeconfig
	`[A-Za-z0-9+/=]{200,}`,                                                                                     // base64 of anything else
}, "|"))

// assignment is a secret in a connection string or a command line. A value that starts with "$" is a reference.
var assignment = LazyRegexp(`(?i)(?:` + credentialWords + `)=(?:'[^'$]+'|[^\s;&#"'$(][^\s;&#"]*)`)

// known holds the secrets that this process has been given or has fetched.
var known = struct {
	sync.Mutex
	secrets  map[string]bool
	replacer *strings.Replacer // nil until Redact needs it
}{secrets: map[string]bool{}}

// AddSecret registers a secret, so that Redact removes it from later messages. Call it for each token or password
// that is read from a file, a program or a server.
func AddSecret(secret string) {
	// A header's value is often a scheme and a token, and the token may be echoed alone.
	secret = strings.TrimSpace(secret)
	_, token, _ := strings.Cut(secret, " ")
	known.Lock()
	defer known.Unlock()
	for _, text := range []string{secret, token} {
		if len(text) < minSecretLength || known.secrets[text] {
			continue
		}
		// A message may quote the secret, or a URL that holds it.
		quoted := strconv.Quote(text)
		for _, form := range []string{text, quoted[1 : len(quoted)-1], url.QueryEscape(text)} {
			known.secrets[form] = true
		}
		known.replacer = nil
	}
}

// RedactText removes one possible secret from a text, unless it is so short that it may be there by chance.
func RedactText(text, secret string) string {
	if len(secret) < minSecretLength {
		return text
	}
	return strings.ReplaceAll(text, secret, Redacted)
}

func knownSecrets() *strings.Replacer {
	known.Lock()
	defer known.Unlock()
	if known.replacer == nil {
		longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
		var pairs []string
		for _, secret := range slices.SortedFunc(maps.Keys(known.secrets), longestFirst) {
			pairs = append(pairs, secret, Redacted)
		}
		known.replacer = strings.NewReplacer(pairs...)
	}
	return known.replacer
}

// Redact removes from a message the secrets given to AddSecret, those of URLs, and any text that has the shape
// of a credential. The shapes matter because messages quote names and paths, and nothing tells a
// provider that a secret was put in such an argument by mistake. It also drops control characters,
// with which a server's text could rewrite the terminal.
func Redact(message string) string {
	message = secretShapes().ReplaceAllString(knownSecrets().Replace(message), "${1}${2}${3}"+Redacted)
	message = redactAssignments(redactURLs(message))
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, message)
}

func redactAssignments(message string) string {
	if !strings.Contains(message, "=") {
		return message
	}
	return assignment().ReplaceAllStringFunc(message, func(text string) string {
		name, value, _ := strings.Cut(text, "=")
		// Conditions are written in this way too.
		if slices.Contains([]string{"true", "false", "unknown"}, strings.ToLower(strings.TrimRight(value, ".,:)"))) {
			return text
		}
		return name + "=" + Redacted
	})
}

// RedactLine is Redact for a message that must fit on one line.
func RedactLine(message string) string { return strings.Join(strings.Fields(Redact(message)), " ") }
