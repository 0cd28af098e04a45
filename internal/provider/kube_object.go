package provider

import (
	"errors"
	"slices"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube/objects"
)

type kubeObjectArgs struct {
	kubeTargetArgs
	kubeRuleArgs
	MinCount *int64            `tfsdk:"min_count"`
	Outputs  map[string]string `tfsdk:"outputs"`
}

type kubeObjectOutputs struct {
	Values          map[string]string `tfsdk:"values"`
	SensitiveValues map[string]string `tfsdk:"sensitive_values"`
	IP              *string           `tfsdk:"ip"`
	Hostname        *string           `tfsdk:"hostname"`
}

var kubeObjectGate = definition[kubeObjectArgs, kubeObjectOutputs]{
	Name:         "kube_object",
	Description:  "Waits until a Kubernetes object, or every object that a selector matches, is ready. The object, its namespace and its CRD may all come later.",
	PollInterval: kubePollInterval,
	Attributes: slices.Concat(kubeTargetAttributes, kubeRuleAttributes, []schema.Attribute{
		{
			Name: "min_count", Kind: schema.Int, CheckInt: schema.Between(0, objects.MaxMatches), ConflictsWith: []string{"name"},
			Description: "How many objects the selectors must match. Defaults to 1.",
		},
		{
			Name: "outputs", Public: hidden, Kind: schema.StringMap, Check: schema.Parses(expr.Object.Compile),
			Description: "CEL expressions over `object`, by name. The gate waits until each has a value. With selectors, `object` is the first match.",
		},
		{Name: "values", Kind: schema.StringMap, Role: schema.Output, KeysFrom: "outputs", Description: "The value of each of `outputs`; a list or a map is JSON. Empty for a Secret."},
		{Name: "sensitive_values", Kind: schema.StringMap, Role: schema.Output, KeysFrom: "outputs", Sensitive: true, Description: "In place of `values` for a Secret."},
		{Name: "ip", Role: schema.Output, Description: "The IP address of a load balancer Service, an Ingress or a Gateway, or null."},
		{Name: "hostname", Role: schema.Output, Description: "The host name of a load balancer Service, an Ingress or a Gateway, or null."},
	}),
	Blocks:   []schema.Block{kubernetesBlock},
	Validate: validateKubeObject,
	WhenSkipped: func(args kubeObjectArgs) (kubeObjectArgs, bool) {
		args.kubeRuleArgs = kubeRuleArgs{ReadyWhen: "true"}
		args.MinCount = nil
		hasAddress := slices.Contains([]string{"Service", "Ingress", "Gateway"}, args.Kind)
		return args, hasAddress || len(args.Outputs) > 0
	},
	Bind: bindKubeObject,
}

func validateKubeObject(args kubeObjectArgs) error {
	if args.Name == "" && args.LabelSelector == nil && args.FieldSelector == nil {
		return schema.On("name", errors.New(`set name, label_selector or field_selector; label_selector = "" selects every object of the kind`))
	}
	return nil
}

func bindKubeObject(e *env, args kubeObjectArgs) (gate.Subject[kubeObjectOutputs], error) {
	client, target, err := args.bind(e)
	rule, ruleErr := args.rule()
	outputs, outputsErr := compileOutputs(expr.Object, args.Outputs)
	err = errors.Join(err, ruleErr, outputsErr)
	wanted := objects.Objects{Target: target, MinCount: int(schema.Or(args.MinCount, 1)), Rule: rule, Outputs: outputs}
	if err != nil {
		return gate.Subject[kubeObjectOutputs]{}, err
	}
	return observed(targetSubject[kubeObjectOutputs](target), wanted.Observe(client), func(found objects.ObjectValues) kubeObjectOutputs {
		out := kubeObjectOutputs{Values: found.Outputs, SensitiveValues: map[string]string{}, IP: nullIfEmpty(found.IP), Hostname: nullIfEmpty(found.Hostname)}
		if out.Values == nil {
			out.Values = map[string]string{}
		}
		if target.IsSecret() {
			out.Values, out.SensitiveValues = out.SensitiveValues, out.Values
		}
		return out
	}), nil
}
