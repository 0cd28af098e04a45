package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
)

// Flags are arguments as tfready wait takes them.
type Flags struct {
	// Words are the flags, quoted for a POSIX shell.
	Words []string
	// LeftOut names the flags that may hold a secret, and are missing from Words or cut short there.
	LeftOut []string
}

// repeatAdvice gives the command that repeats the gate's check.
func (r *runner[E, Args, Out]) repeatAdvice(ctx context.Context, config tftypes.Value, b binding[Out]) string {
	var flags Flags
	flags.Add("", r.gateSchema(), config)
	if b.env != nil {
		provider := b.env.Flags(ctx)
		flags.Words = append(flags.Words, provider.Words...)
		flags.LeftOut = append(flags.LeftOut, provider.LeftOut...)
	}
	intro := "To repeat the check:"
	if len(flags.LeftOut) > 0 {
		intro = fmt.Sprintf("This command is incomplete, and as it stands may give another result. To repeat the check, "+
			"add what may hold a secret and is left out (%s):", strings.Join(flags.LeftOut, ", "))
	}
	return intro + "\n" + indent(strings.Join(slices.Concat([]string{"tfready wait", r.Name}, flags.Words, []string{"-once"}), " "))
}

// Add adds the arguments in value, which is one instance of block. Each flag's name starts with prefix.
func (f *Flags) Add(prefix string, block schema.Block, value tftypes.Value) {
	given := tfvalue.FieldsOf(value)
	for _, a := range block.Attributes {
		switch {
		case a.IsOutput(), !tfvalue.IsSet(given[a.Name]):
		case a.WriteOnly:
			// The command has no write-only arguments, and takes the value under the ordinary name.
			f.leaveOut(prefix + strings.TrimSuffix(a.Name, "_wo"))
		case a.Public == nil && (a.Sensitive || a.Role == schema.Credential || block.Role == schema.Credential):
			f.leaveOut(prefix + a.Name)
		default:
			f.addArgument(prefix+a.Name, a, given[a.Name])
		}
	}
	for _, nested := range block.Blocks {
		for i, instance := range nested.Instances(given[nested.Name]) {
			inside := prefix + nested.Name + "."
			if nested.Repeated {
				inside += strconv.Itoa(i) + "."
			}
			f.Add(inside, nested, instance)
		}
	}
}

// addArgument adds all of a list or a map, or none of it.
func (f *Flags) addArgument(name string, a schema.Attribute, value tftypes.Value) {
	texts := flagValues(value)
	var words []string
	for _, text := range texts {
		public := text
		if a.Public != nil && text != "" {
			public = a.Public(text)
		}
		// Redact also replaces control characters, which hide nothing.
		hidden := strings.Contains(input.Redact(name+"="+public), input.Redacted)
		if hidden || (public != text && (public == "" || len(texts) > 1)) {
			f.leaveOut(name)
			return
		}
		if public != text {
			f.LeftOut = append(f.LeftOut, "part of -"+name)
		}
		words = append(words, "-"+name+"="+shellQuote(public))
	}
	f.Words = append(f.Words, words...)
}

func (f *Flags) leaveOut(name string) {
	if !slices.Contains(f.LeftOut, "-"+name) {
		f.LeftOut = append(f.LeftOut, "-"+name)
	}
}

// flagValues returns the text after "=" for each use of the flag. An empty list or map is one flag with no text.
func flagValues(value tftypes.Value) []string {
	var texts []string
	for _, element := range tfvalue.ElementsOf(value) {
		texts = append(texts, tfvalue.Literal(element))
	}
	entries := tfvalue.FieldsOf(value)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		texts = append(texts, key+"="+tfvalue.Literal(entries[key]))
	}
	if len(texts) == 0 {
		return []string{tfvalue.Literal(value)}
	}
	return texts
}

// shellQuote returns text as one word on one line, since the CLI rewraps and decorates the lines of an error.
// A line end at the very end of text is lost.
func shellQuote(text string) string {
	special := func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@%+=:,./_-", r))
	}
	if !strings.ContainsFunc(text, special) {
		return text
	}
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			escaped.WriteString(`\n`)
		case b < ' ' || b > '~' || b == '\\':
			fmt.Fprintf(&escaped, `\0%03o`, b)
		default:
			escaped.WriteByte(b)
		}
	}
	return `"$(printf %b ` + shellQuote(escaped.String()) + `)"`
}
