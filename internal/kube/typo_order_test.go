package kube

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestASimilarKindOfTheSameGroupIsNamedFirst(t *testing.T) {
	widget := func(group, version string) schema.GroupVersionKind {
		return schema.GroupVersionKind{Group: group, Version: version, Kind: "Widget"}
	}
	served := []ServedKind{{Resource: Resource{GroupVersionKind: widget("a.example.com", "v1")}}, {Resource: Resource{GroupVersionKind: widget("z.example.com", "v1")}}}
	got := notServed(widget("z.example.com", "v2"), served, true).Similar
	if want := []string{"z.example.com/v1/Widget", "a.example.com/v1/Widget"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
