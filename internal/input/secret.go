package input

import "strings"

// These are the words that make a name, such as that of a header, a variable or a field, the name of a secret.
const (
	// credentialWords say so wherever they stand, even in the middle of a sentence.
	credentialWords = `secret|token|password|passwd|passphrase|pwd|credentials?|api[-_]?key|key-data`
	// suspectWords also have harmless meanings, so they count only where the text is known to be a name.
	suspectWords = `pass|key|auth|cookie|session|signature|\bsig\b`
)

// minTokenLength is how many characters that are not words make a text a token.
const minTokenLength = 10

var (
	secretName     = LazyRegexp(`(?i)` + credentialWords + `|` + suspectWords)
	credentialName = LazyRegexp(`(?i)` + credentialWords)
	// ordinaryText is words and numbers with separators between them: production, us-east-1, /etc/ssl.
	ordinaryText = LazyRegexp(`^[~./]*(?:(?:[A-Za-z][a-z]{0,15}\d{0,3}|\d{1,12})(?:[-_./:]+|$))+$`)

	uuid         = LazyRegexp(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	alphanumeric = LazyRegexp(`[A-Za-z0-9]+`)
	// word is a number, or a word in lower, upper or camel case with a number or an API version after it.
	word = LazyRegexp(`^(?:\d{1,14}|(?:[a-z]*(?:[A-Z][a-z]{2,})*|[A-Z]{1,12})(?:\d{0,4}|[vV]\d+(?:(?:alpha|beta)\d*)?))$`)
	// unpronounceable is more consonants in a row than words have.
	unpronounceable = LazyRegexp(`(?i)[b-df-hj-np-tv-xz]{7}`)
)

// IsSecretName reports whether a name suggests that its value is a secret.
func IsSecretName(name string) bool { return secretName().MatchString(name) }

// MayBeSecret reports whether the value of an environment variable or a header should be redacted.
// Ordinary words under an ordinary name are not, since messages use those words for other things.
func MayBeSecret(name, value string) bool {
	return IsSecretName(name+" "+value) || !ordinaryText().MatchString(value)
}

// LooksLikeToken reports whether a text with no name, such as a segment of a URL's path, seems to be
// generated rather than written. It cannot tell a token from a commit's hash or an object's UUID.
func LooksLikeToken(text string) bool {
	if len(text) < minTokenLength {
		return false
	}
	if uuid().MatchString(text) || (credentialName().MatchString(text) && hasDigit(text)) {
		return true
	}
	random := 0
	for _, part := range alphanumeric().FindAllString(text, -1) {
		if !word().MatchString(part) || unpronounceable().MatchString(part) {
			random += len(part)
		}
	}
	return random >= minTokenLength
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
