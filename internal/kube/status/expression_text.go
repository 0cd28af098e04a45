package status

import (
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// maxTextBytes bounds the text that an expression may build.
const maxTextBytes = 16 << 20

const textTooLong = "builds more than 16 MiB of text, which is the limit"

// boundedText stands in for the string functions whose result can be as long as their arguments
// multiplied. CEL charges for a call only after it has run, which for these is too late.
func boundedText() []cel.EnvOption {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	return []cel.EnvOption{
		cel.Function("replace",
			cel.MemberOverload("string_replace_string_string", []*cel.Type{text, text, text}, text, cel.FunctionBinding(boundedReplace)),
			cel.MemberOverload("string_replace_string_string_int", []*cel.Type{text, text, text, cel.IntType}, text, cel.FunctionBinding(boundedReplace))),
		cel.Function("join",
			cel.MemberOverload("list_join", []*cel.Type{texts}, text, cel.FunctionBinding(boundedJoin)),
			cel.MemberOverload("list_join_string", []*cel.Type{texts, text}, text, cel.FunctionBinding(boundedJoin))),
	}
}

func boundedReplace(args ...ref.Val) ref.Val {
	text, old, replacement := scalarText(args[0].Value()), scalarText(args[1].Value()), scalarText(args[2].Value())
	count := int64(strings.Count(text, old))
	if most, ok := args[len(args)-1].(types.Int); ok && most >= 0 {
		count = min(count, int64(most))
	}
	if count*int64(len(replacement)) > maxTextBytes {
		return types.NewErrFromString(textTooLong)
	}
	return types.String(strings.Replace(text, old, replacement, int(count)))
}

func boundedJoin(args ...ref.Val) ref.Val {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return types.NoSuchOverloadErr()
	}
	separator, _ := args[len(args)-1].(types.String)
	var parts []string
	size := 0
	for items := list.Iterator(); items.HasNext() == types.True; {
		part, ok := items.Next().(types.String)
		if !ok {
			return types.NoSuchOverloadErr()
		}
		if size += len(part) + len(separator); size > maxTextBytes {
			return types.NewErrFromString(textTooLong)
		}
		parts = append(parts, string(part))
	}
	return types.String(strings.Join(parts, string(separator)))
}
