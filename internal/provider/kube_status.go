package provider

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/objects"
	"terraform-provider-readiness/internal/kube/status"
)

type kubeStatus struct{}

type kubeStatusResult struct {
	State  string `tfsdk:"state"`
	Reason string `tfsdk:"reason"`
}

func (kubeStatus) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "kube_status"
}

func (kubeStatus) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Judges one Kubernetes object by the built-in rules, with no cluster.",
		MarkdownDescription: "Returns `state` (`ready`, `pending` or `failed`) and `reason` for one Kubernetes object, by the " +
			"[rules](../guides/status-rules.md) that the gates use. It cannot look up a CRD, so an unfamiliar kind with no status is `pending`. " +
			"Nor does it read other objects, such as a Flux source. " +
			"A list of objects, or a misspelled built-in kind, is an error.",
		Parameters: []function.Parameter{function.DynamicParameter{
			Name:                "object",
			MarkdownDescription: "The object with its `apiVersion`, `kind` and `status`: a value, or YAML or JSON text.",
		}},
		Return: function.ObjectReturn{AttributeTypes: map[string]attr.Type{"state": types.StringType, "reason": types.StringType}},
	}
}

func (kubeStatus) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var argument types.Dynamic
	if resp.Error = req.Arguments.Get(ctx, &argument); resp.Error != nil {
		return
	}
	object, err := objectToJudge(ctx, argument)
	if err == nil {
		err = objects.CheckJudgeable(object)
	}
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	verdict := status.Judge(object, status.SchemaUnknown)
	resp.Error = resp.Result.Set(ctx, kubeStatusResult{State: verdict.State.String(), Reason: verdict.Reason})
}

func objectToJudge(ctx context.Context, argument types.Dynamic) (map[string]any, error) {
	raw, err := argument.ToTerraformValue(ctx)
	if err != nil {
		return nil, err
	}
	value, err := asJSON(raw)
	if err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case string:
		objects, err := manifest.Read(value)
		if err != nil {
			return nil, err
		}
		if len(objects) > 1 {
			return nil, fmt.Errorf("the text holds %d objects, and kube_status takes one", len(objects))
		}
		return objects[0].Content, nil
	case map[string]any:
		for _, name := range []string{"apiVersion", "kind"} {
			if text, _ := value[name].(string); text == "" {
				return nil, fmt.Errorf("the object has no %s; pass it as the API server returns it, such as the `object` of a kubernetes_resource", name)
			}
		}
		if kind, _ := value["kind"].(string); strings.HasSuffix(kind, "List") && (kind == "List" || value["items"] != nil) {
			return nil, fmt.Errorf("this is a %s, and kube_status takes one object; call it for each of the items", kind)
		}
		return value, nil
	default:
		return nil, errors.New("kube_status takes one Kubernetes object, as a value or as YAML text")
	}
}

// asJSON converts a known value to the types of decoded JSON. It drops null attributes, which a typed
// value has for every field that the object lacks.
func asJSON(value tftypes.Value) (any, error) {
	switch kind := value.Type(); {
	case value.IsNull():
		return nil, nil
	case kind.Is(tftypes.String):
		return valueAs[string](value)
	case kind.Is(tftypes.Bool):
		return valueAs[bool](value)
	case kind.Is(tftypes.Number):
		number, err := valueAs[big.Float](value)
		if whole, accuracy := number.Int64(); accuracy == big.Exact {
			return whole, err
		}
		fraction, _ := number.Float64()
		return fraction, err
	case kind.Is(tftypes.Object{}), kind.Is(tftypes.Map{}):
		return fieldsAsJSON(value)
	default:
		elements, err := valueAs[[]tftypes.Value](value)
		items := make([]any, len(elements))
		for i := 0; i < len(elements) && err == nil; i++ {
			items[i], err = asJSON(elements[i])
		}
		return items, err
	}
}

func fieldsAsJSON(value tftypes.Value) (map[string]any, error) {
	attributes, err := valueAs[map[string]tftypes.Value](value)
	fields := make(map[string]any, len(attributes))
	for name, attribute := range attributes {
		if err == nil && !attribute.IsNull() {
			fields[name], err = asJSON(attribute)
		}
	}
	return fields, err
}

func valueAs[T any](value tftypes.Value) (T, error) {
	var into T
	err := value.As(&into)
	return into, err
}
