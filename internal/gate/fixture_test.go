package gate

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/wait"
)

type fixedEnv schema.Knownness

func (e fixedEnv) Knownness() schema.Knownness                { return schema.Knownness(e) }
func (fixedEnv) Warnings() []string                           { return nil }
func (fixedEnv) Cluster() string                              { return "" }
func (fixedEnv) Instance(context.Context, bool) wait.Instance { return wait.Instance{} }
func (fixedEnv) FullName(string) string                       { return "" }
func (fixedEnv) Flags(context.Context) Flags                  { return Flags{} }

type doorArgs struct {
	Name   string            `tfsdk:"name"`
	Ports  []int64           `tfsdk:"ports"`
	Labels map[string]string `tfsdk:"labels"`
	Pin    string            `tfsdk:"pin_wo"`
	Via    *struct {
		Host  string `tfsdk:"host"`
		Token string `tfsdk:"token"`
		Exec  *struct {
			Command string `tfsdk:"command"`
		} `tfsdk:"exec"`
	} `tfsdk:"via"`
	Rules []doorRule `tfsdk:"rule"`
}

type doorRule struct {
	Kind string `tfsdk:"kind"`
}

type doorOut struct {
	Colour string `tfsdk:"colour"`
}

// door is a gate with one of everything, whose every check gives verdict.
func door(verdict wait.Verdict) Definition[fixedEnv, doorArgs, doorOut] {
	return Definition[fixedEnv, doorArgs, doorOut]{
		Name: "door", StableFor: 5 * time.Second, PollInterval: time.Second,
		Attributes: []schema.Attribute{
			{Name: "name", Required: true},
			{Name: "ports", Kind: schema.Ints, CheckInt: schema.Between(1, 65535)},
			{Name: "labels", Kind: schema.StringMap, Check: schema.OneOf("on", "off"), CheckKey: schema.OneOf("a", "b"), ConflictsWith: []string{"rule"}},
			{Name: "pin_wo", Role: schema.Credential, WriteOnly: true},
			{Name: "colour", Role: schema.Output},
		},
		Blocks: []schema.Block{
			{
				Name:       "via",
				Attributes: []schema.Attribute{{Name: "host", Required: true}, {Name: "token", Role: schema.Credential, Sensitive: true}},
				Blocks:     []schema.Block{{Name: "exec", Role: schema.Credential, Attributes: []schema.Attribute{{Name: "command"}}}},
			},
			{
				Name: "rule", Repeated: true, Attributes: []schema.Attribute{{Name: "kind"}},
				Rule: schema.NewRule(func(r doorRule) error { return schema.On("kind", schema.OneOf("good", "fine")(r.Kind)) }),
			},
		},
		Validate: func(a doorArgs) error {
			if a.Name == "wall" {
				return errors.Join(schema.On("name", errors.New("not a door")), schema.On("via", schema.On("host", errors.New("nor this"))))
			}
			return nil
		},
		Bind: func(_ fixedEnv, a doorArgs) (Subject[doorOut], error) {
			return Subject[doorOut]{
				ID: "doors/" + a.Name, What: `Door "` + a.Name + `"`,
				Probe:   func(context.Context) (doorOut, wait.Verdict) { return doorOut{Colour: "red"}, verdict },
				Explain: func(context.Context) string { return "the hinge squeaks" },
			}, nil
		},
	}
}

// configOf reads a configuration from JSON, where the string "?" stands for an unknown value.
func configOf(t *testing.T, block schema.Block, json string) tftypes.Value {
	t.Helper()
	//nolint:staticcheck // The only JSON reader for values that takes a type.
	value, err := tftypes.ValueFromJSON([]byte(json), block.ResourceSchema().Type().TerraformType(t.Context()))
	if err == nil {
		value, err = tftypes.Transform(value, func(_ *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
			if v.Type().Is(tftypes.String) && tfvalue.TextOf(v) == "?" {
				return tfvalue.UnknownLike(v), nil
			}
			return v, nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// places lists the attribute of each diagnostic.
func places(diags diag.Diagnostics) string {
	var all []string
	for _, d := range diags {
		place := "(nowhere)"
		if placed, ok := d.(diag.DiagnosticWithPath); ok {
			place = placed.Path().String()
		}
		all = append(all, place)
	}
	return strings.Join(all, " ")
}

func hostWith(defaults Defaults) *Host[fixedEnv] {
	return &Host[fixedEnv]{NewEnv: func() fixedEnv { return 0 }, Progress: &progress.Log{}, Defaults: defaults}
}
