package provider

import (
	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube/objects"
)

var kubeGoneGate = definition[kubeTargetArgs, struct{}]{
	Name: "kube_gone",
	Description: "Waits until Kubernetes objects no longer exist, which is after their finalizers have run. " +
		"With neither `name` nor a selector, it waits for every object of the kind.",
	PollInterval: kubePollInterval,
	OnDestroy:    true,
	Attributes:   kubeTargetAttributes,
	Blocks:       []schema.Block{kubernetesBlock},
	Bind:         bindKubeGone,
}

func bindKubeGone(e *env, args kubeTargetArgs) (gate.Subject[struct{}], error) {
	client, target, err := args.bind(e)
	subject := targetSubject[struct{}](target)
	subject.Goal = "gone"
	if err != nil {
		return subject, err
	}
	return observed(subject, objects.Gone{Target: target}.Observe(client), noOutputs), nil
}
