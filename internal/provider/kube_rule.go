package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/objects"
	"terraform-provider-readiness/internal/kube/status"
)

// kubeRuleArgs say when an object is ready, in place of the built-in rules.
type kubeRuleArgs struct {
	Conditions map[string]string `tfsdk:"conditions"`
	ReadyWhen  string            `tfsdk:"ready_when"`
	FailedWhen string            `tfsdk:"failed_when"`
}

var kubeRuleAttributes = []schema.Attribute{
	{
		Name: "conditions", Kind: schema.StringMap, Check: checkConditionStatus,
		Description: "Conditions that must have a status, as in `{ Available = \"True\" }`. They replace the built-in rules.",
	},
	{
		Name: "ready_when", Public: hidden, Check: schema.Parses(expr.Object.CompileBool),
		Description: "A CEL expression over `object` that must be true. It replaces the built-in rules; a field that is not there yet means pending.",
	},
	{Name: "failed_when", Public: hidden, Check: schema.Parses(expr.Object.CompileBool), Description: "A CEL expression over `object` that fails the gate when it is true."},
}

func checkConditionStatus(value string) error {
	if strings.TrimSpace(value) == "" {
		return errors.New(`a condition needs a status, such as "True" or "False"`)
	}
	return nil
}

func (a kubeRuleArgs) rule() (status.UserRule, error) {
	rule := status.UserRule{Conditions: a.Conditions}
	err := errors.Join(
		parseInto(&rule.ReadyWhen, "ready_when", a.ReadyWhen, expr.Object.CompileBool),
		parseInto(&rule.FailedWhen, "failed_when", a.FailedWhen, expr.Object.CompileBool),
	)
	return rule, err
}

// manifestRuleArgs are the arguments of one rule block.
type manifestRuleArgs struct {
	Kind string `tfsdk:"kind"`
	// Name and Namespace can be unknown during validation, which differs from being unset.
	Name         types.String `tfsdk:"name"`
	Namespace    types.String `tfsdk:"namespace"`
	IgnoreFields []string     `tfsdk:"ignore_fields"`
	kubeRuleArgs
}

// manifestRuleBlock is the rule block of the gates that wait for a manifest's objects.
var manifestRuleBlock = schema.Block{
	Name: "rule", Repeated: true,
	Description: "When some of the objects are ready, in place of the built-in rules. " +
		"If several rules apply to an object, one with a `name` wins, and then one with a `namespace`.",
	Attributes: slices.Concat([]schema.Attribute{
		{
			Name: "kind", Required: true, Check: checkRuleKind,
			Description: "The kind and its API group, as in `Deployment.apps` or `Certificate.cert-manager.io`. A core kind has no group, as in `Service`.",
		},
		{Name: "name", Check: kube.CheckName, Description: "Applies the rule only to the object with this name."},
		{Name: "namespace", Check: emptyOr(kube.CheckNamespace), Description: "Applies the rule only to objects in this namespace."},
		{
			Name: "ignore_fields", Kind: schema.Strings, Check: manifest.CheckFieldPath,
			Description: "Paths that are not compared with the manifest, for fields that a mutating webhook changes, as in `[\"spec.template.spec.containers.image\"]`. " +
				"The paths of all rules that apply to an object are skipped.",
		},
	}, kubeRuleAttributes),
	Rule: schema.NewRule(func(rule manifestRuleArgs) error {
		if len(rule.Conditions) == 0 && rule.ReadyWhen == "" && rule.FailedWhen == "" && rule.IgnoreFields == nil {
			return errors.New("a rule needs conditions, ready_when, failed_when or ignore_fields")
		}
		return nil
	}),
}

func checkRuleKind(kind string) error {
	if kube.CheckKind(kubeschema.ParseGroupKind(kind).Kind) != nil || strings.ContainsAny(kind, "/ \t\r\n") {
		return fmt.Errorf(`%q is not a kind and its group, such as "Deployment.apps"`, kind)
	}
	return nil
}

// withRules returns the manifest with the rule blocks added. It leaves out a rule whose kind,
// name or namespace is not known yet.
func withRules(wanted objects.Manifest, rules []manifestRuleArgs) (objects.Manifest, error) {
	var errs []error
	for i, args := range rules {
		if args.Kind == "" || args.Name.IsUnknown() || args.Namespace.IsUnknown() {
			continue
		}
		readiness, err := args.rule()
		rule := objects.ManifestRule{
			Kind: kubeschema.ParseGroupKind(args.Kind), Name: kube.TrimName(args.Name.ValueString()), Namespace: args.Namespace.ValueString(),
			UserRule: readiness, IgnoreFields: args.IgnoreFields,
		}
		errs = append(errs, schema.On(fmt.Sprintf("rule.%d", i), cmp.Or(schema.On("kind", wanted.CheckRule(rule)), err)))
		wanted.Rules = append(wanted.Rules, rule)
	}
	return wanted, errors.Join(errs...)
}
