package provider

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/admission"
	"terraform-provider-readiness/internal/kube/manifest"
)

// admissionCheckTimeout is longer than the 30 seconds that a webhook may take, so that the
// API server can say which one hung.
const admissionCheckTimeout = 40 * time.Second

type kubeAdmissionArgs struct {
	Kubernetes *kubernetesArgs `tfsdk:"kubernetes"`
	YAML       string          `tfsdk:"yaml"`
	Namespace  string          `tfsdk:"namespace"`
	Webhooks   []string        `tfsdk:"webhooks"`
	ReadyWhen  *string         `tfsdk:"ready_when"`
	DeniedBy   string          `tfsdk:"denied_by"`
}

var kubeAdmissionGate = definition[kubeAdmissionArgs, struct{}]{
	Name:         "kube_admission",
	Description:  "Waits until admission webhooks and policies respond to server-side dry runs of sample objects. Nothing is stored.",
	StableFor:    3 * time.Second,
	PollInterval: kubePollInterval,
	Attributes: []schema.Attribute{
		{
			Name: "yaml", Required: true, Sensitive: true, SecretParts: manifest.Secrets, Check: schema.Parses(readSamples),
			Description: "The samples, as YAML or JSON in any number of documents. Each has a `name` or a `generateName`, and may exist already.",
		},
		{
			Name: "namespace", Check: emptyOr(kube.CheckNamespace),
			Description: "The namespace of samples that name none. It must exist. Defaults to `default`.",
		},
		{
			Name: "webhooks", Kind: schema.Strings, Check: checkWebhookOrPolicyName,
			Description: "Webhooks that must be registered, each by its `webhooks[].name` in any configuration. It may be `null`, but not empty. " +
				"If none of `webhooks`, `ready_when` and `denied_by` is set, a cluster that has no webhook yet passes.",
		},
		{
			Name: "ready_when", Public: hidden, Check: schema.Parses(expr.Object.CompileBool), ConflictsWith: []string{"denied_by"},
			Description: "A CEL expression over `object`, each sample as admitted, that must be true. Use it to see a mutating webhook's change.",
		},
		{
			Name: "denied_by", Check: checkWebhookOrPolicyName,
			Description: "The webhook or ValidatingAdmissionPolicy that must refuse each sample. Use it to wait until a rule is enforced.",
		},
	},
	Blocks:   []schema.Block{kubernetesBlock},
	Validate: func(args kubeAdmissionArgs) error { return refuseEmpty("webhooks", args.Webhooks) },
	Bind:     bindKubeAdmission,
}

func readSamples(text string) ([]manifest.Object, error) {
	samples, err := manifest.Read(text)
	if err != nil {
		return nil, err
	}
	return samples, admission.CheckSamples(samples)
}

func checkWebhookOrPolicyName(name string) error {
	if name == "" {
		return errors.New("a name cannot be empty")
	}
	if strings.ContainsAny(name, " \t\r\n/\"'") {
		return fmt.Errorf(`%q is not the name of a webhook or policy, such as "webhook.cert-manager.io"`, name)
	}
	return nil
}

func bindKubeAdmission(e *env, args kubeAdmissionArgs) (gate.Subject[struct{}], error) {
	client, err := e.kubeClient(args.Kubernetes)
	if err != nil {
		return gate.Subject[struct{}]{}, err
	}
	probe := admission.Admission{Client: client, Namespace: args.Namespace, Webhooks: args.Webhooks, DeniedBy: args.DeniedBy}
	if probe.Samples, err = readSamples(args.YAML); err != nil {
		return gate.Subject[struct{}]{}, schema.On("yaml", err)
	}
	if args.ReadyWhen != nil {
		if probe.ReadyWhen, err = expr.Object.CompileBool(*args.ReadyWhen); err != nil {
			return gate.Subject[struct{}]{}, schema.On("ready_when", err)
		}
	}
	first := probe.Samples[0]
	name := cmp.Or(first.Name, first.GenerateName+"*")
	id, what := first.Kind+"/"+name, "Admission of "+first.Kind+" "+name
	if more := len(probe.Samples) - 1; more > 0 {
		id, what = id+",...", fmt.Sprintf("%s and %d more", what, more)
	}
	return gate.Subject[struct{}]{
		ID:           id,
		What:         what,
		Probe:        probe.Check,
		CheckTimeout: admissionCheckTimeout,
	}, nil
}
