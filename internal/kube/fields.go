package kube

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-readiness/internal/wait"
)

// condition is an entry of status.conditions, with its texts fit for a message.
type condition struct{ kind, status, reason, message string }

func conditionsOf(object *unstructured.Unstructured) []condition {
	var conditions []condition
	for _, fields := range mapsAt(object.Object, "status", "conditions") {
		conditions = append(conditions, condition{
			kind: stringAt(fields, "type"), status: stringAt(fields, "status"),
			reason: wait.OneLine(stringAt(fields, "reason")), message: wait.OneLine(stringAt(fields, "message")),
		})
	}
	return conditions
}

func stringAt(fields map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(fields, path...)
	return value
}

func mapsAt(fields map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	items, _ := value.([]any)
	var found []map[string]any
	for _, item := range items {
		if item, ok := item.(map[string]any); ok {
			found = append(found, item)
		}
	}
	return found
}
