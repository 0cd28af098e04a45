package manifest

import (
	"encoding/base64"
	"iter"
	"unicode/utf8"

	"terraform-provider-readiness/internal/input"
)

// IsSecret reports whether the object is a Secret.
func (o Object) IsSecret() bool { return o.APIVersion == "v1" && o.Kind == "Secret" }

// SecretData yields the keys and values of a Secret, each value both as written and as stored or decoded.
// It yields nothing for any other kind.
func (o Object) SecretData() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if !o.IsSecret() {
			return
		}
		for key, plain := range Scalars(o.Content["stringData"]) {
			if !yield(key, plain) || !yield(key, base64.StdEncoding.EncodeToString([]byte(plain))) {
				return
			}
		}
		for key, encoded := range Scalars(o.Content["data"]) {
			if !yield(key, encoded) || !yield(key, Decoded(encoded)) {
				return
			}
		}
	}
}

// Decoded returns the text that encoded holds in base64, or "" if it holds none.
func Decoded(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !utf8.Valid(data) {
		return ""
	}
	return string(data)
}

// Secrets returns the data of the Secrets in a manifest, which a container's termination message or an Event might
// quote. It leaves out ordinary words under ordinary keys, such as the user name "postgres".
func Secrets(text string) []string {
	objects, _ := Read(text) // An invalid manifest is refused before any wait.
	var secrets []string
	for _, object := range objects {
		for key, value := range object.SecretData() {
			if input.MayBeSecret(key, value) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}

// Scalars yields each string and number in a JSON value as text, with the key of the field or list that holds
// it. For the value of a name and value pair, such as an environment variable, the key is that name.
func Scalars(value any) iter.Seq2[string, string] {
	return func(yield func(key, text string) bool) { yieldScalars("", value, yield) }
}

func yieldScalars(key string, value any, yield func(key, text string) bool) bool {
	switch value := value.(type) {
	case nil, bool:
	case []any:
		for _, item := range value {
			if !yieldScalars(key, item, yield) {
				return false
			}
		}
	case map[string]any:
		for key, field := range value {
			if name := scalarText(value["name"]); key == "value" && name != "" {
				key = name
			}
			if !yieldScalars(key, field, yield) {
				return false
			}
		}
	default:
		return yield(key, scalarText(value))
	}
	return true
}
