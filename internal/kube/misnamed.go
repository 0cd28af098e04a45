package kube

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

// CheckJudgeable refuses an object that no server vouches for, if the built-in rules would take
// it for something else and call it ready just because it exists.
func CheckJudgeable(object map[string]any) error {
	kind := schema.FromAPIVersionAndKind(stringAt(object, "apiVersion"), stringAt(object, "kind"))
	if kind.GroupKind() == (schema.GroupKind{Kind: "Status"}) {
		return fmt.Errorf("this is the API server's answer to a request, not an object: %s", wait.OneLine(withMessage("Status", stringAt(object, "reason"))))
	}
	for _, part := range []string{"metadata", "spec", "status"} {
		if _, isList := object[part].([]any); isList {
			return fmt.Errorf("its %s is a list; pass the object as the API server spells it, such as the `object` of a kubernetes_resource", part)
		}
	}
	if !status.PassesUnread(kind.Group, kind.Kind) {
		return nil
	}
	for _, known := range status.KindsWithRules() {
		if alike(known.Kind, kind.Kind) || alike(known.Kind+"s", kind.Kind) {
			return fmt.Errorf("%s has no kind %q; is %s meant?", kind.GroupVersion(), kind.Kind, known)
		}
	}
	return nil
}
