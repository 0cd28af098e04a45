package helm

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/wait"
)

const (
	// longValue is the length from which a value is redacted even inside a word.
	longValue = 6
	// shortValue is the length below which a value is redacted only from a refusal. Elsewhere "0" or "1"
	// is nearly always an index or a count.
	shortValue = 3
	// longWord is the length from which a word inside a value is taken for a generated one, even with no digit.
	longWord = 16
)

// quotedContent matches where the API server's errors repeat a field or a whole object: after
// "Invalid value:" and the like, and between braces.
var quotedContent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`( value: )(?:"(?:[^"\\]|\\.)*"|\S*\{.*\}|\[.*\]|[^\s:]+)|\S*\{.*\}`)
})

// refusal matches what comes before a webhook's, a policy's or a validator's own words, which may quote
// any part of an object.
var refusal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`denied (?:the )?request:| is invalid:`)
})

// redactor keeps the values of one revision out of messages.
type redactor struct {
	// values has the user's values, and every string and number in the rendered objects and hooks.
	values valueSet
	// secrets has those that are in a Secret, or that look like a credential by their key or their form.
	secrets valueSet
	// names identify the release and its objects, and are never redacted.
	names valueSet
	// references are the images, and the names of containers and other objects, that reasons have to give.
	references valueSet
}

func newRedactor(r *record) *redactor {
	d := &redactor{values: valueSet{}, secrets: valueSet{}, names: valueSet{r.Name: true, r.Namespace: true}, references: valueSet{}}
	var values any
	_ = kjson.Unmarshal(r.Values, &values) // A release may have none.
	for key, value := range manifest.Scalars(values) {
		d.addValue(key, value)
	}
	d.addManifest(r.Manifest)
	for _, hook := range r.Hooks {
		d.addManifest(hook.Manifest)
	}
	return d
}

func (d *redactor) addManifest(text string) {
	objects, _, _ := manifest.ReadInstalled(text) // Helm stores only what it could parse.
	for _, object := range objects {
		for _, name := range []string{object.APIVersion, object.Kind, object.Namespace, object.Name} {
			d.names[name] = true
		}
		for _, value := range object.SecretData() {
			d.values.add(value)
			d.secrets.add(value)
		}
		for key, value := range manifest.Scalars(object.Content) {
			d.addValue(key, value)
			if isReference(key) && !object.IsSecret() {
				d.references[value] = true
			}
		}
	}
}

func isReference(key string) bool {
	switch key {
	case "image", "name", "key", "secretName", "claimName", "serviceAccountName", "storageClassName":
		return true
	default:
		return false
	}
}

func (d *redactor) addValue(key, value string) {
	d.values.add(value)
	if len(value) < longValue {
		return
	}
	d.values.add(manifest.Decoded(value))
	// The key alone decides, because values such as "LoadBalancer" and "secrets" are also words of our reasons.
	if input.IsSecretName(key) {
		d.secrets[oneSpace(value)] = true
	}
	for word := range words(value) {
		if len(word) >= longWord && hasDigit(word) {
			d.secrets[word] = true
		}
	}
}

// description redacts Helm's description of a revision. After a failure that holds the API server's or
// a webhook's error, which may quote any value.
func (d *redactor) description(text string) string {
	text = quotedContent().ReplaceAllString(oneSpace(text), "${1}"+input.Redacted)
	before, refused := cutRefusal(text)
	return wait.OneLine(d.values.redact(before, shortValue, d.names) + d.values.redact(refused, 1, d.names))
}

// text redacts what is said about the release's objects. A controller passes on a refusal of its Pods,
// and a container's termination message may quote a credential.
func (d *redactor) text(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		before, refused := cutRefusal(line)
		lines[i] = d.secrets.redact(before, longValue, d.names, d.references) + d.values.redact(refused, 1, d.names)
	}
	return strings.Join(lines, "\n")
}

func cutRefusal(text string) (before, refused string) {
	at := refusal().FindStringIndex(text)
	if at == nil {
		return text, ""
	}
	return text[:at[1]], text[at[1]:]
}

func oneSpace(text string) string { return strings.Join(strings.Fields(text), " ") }

type valueSet map[string]bool

// add adds a value in the forms in which a message may have it: trimmed, escaped, one line of it, or a
// word of it that looks generated, such as the password in a URL.
func (s valueSet) add(value string) {
	s[oneSpace(value)] = true
	escaped := strconv.Quote(strings.TrimSpace(value))
	s[oneSpace(escaped[1:len(escaped)-1])] = true
	for line := range strings.Lines(value) {
		if line = oneSpace(line); len(line) >= longValue {
			s[line] = true
		}
	}
	for word := range words(value) {
		if len(word) >= longWord || len(word) >= longValue && hasDigit(word) {
			s[word] = true
		}
	}
}

// redact replaces the values that have at least minLength bytes, unless they lie within one of the public ones.
func (s valueSet) redact(text string, minLength int, public ...valueSet) string {
	// publicUntil has, for each byte, the furthest end of a public value that covers it.
	publicUntil := make([]int, len(text))
	for _, set := range public {
		set.find(text, 1, func(start, end int) {
			for i := start; i < end; i++ {
				publicUntil[i] = max(publicUntil[i], end)
			}
		})
	}
	hidden := make([]bool, len(text))
	s.find(text, minLength, func(start, end int) {
		for i := start; i < end && end > publicUntil[start]; i++ {
			hidden[i] = true
		}
	})
	var out strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(input.Redacted)
		}
	}
	return out.String()
}

// find calls found for each place in text that has one of the values.
func (s valueSet) find(text string, minLength int, found func(start, end int)) {
	for value := range s {
		if len(value) < minLength || !strings.ContainsFunc(value, inWord) && len(value) < longValue {
			continue
		}
		for end := 0; ; {
			offset := strings.Index(text[end:], value)
			if offset < 0 {
				break
			}
			start := end + offset
			end = start + len(value)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[end:])
			if len(value) >= longValue || !inWord(before) && !inWord(after) {
				found(start, end)
			}
		}
	}
}

func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) })
}

func hasDigit(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
