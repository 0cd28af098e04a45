package status_test

import (
	"testing"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

func TestTheCRDSaysWhatStatusToExpect(t *testing.T) {
	const (
		preserves   = `x-kubernetes-preserve-unknown-fields: true`
		subresource = `subresources: {status: {}}, `
	)
	root := func(fields string) string { return `schema: {openAPIV3Schema: {type: object, ` + fields + `}}` }
	declares := func(fields string) string {
		return subresource + root(`properties: {status: {type: object, `+fields+`}}`)
	}
	// Each row has the verdicts on no status, an empty one, and one with the current generation.
	statuses := []string{``, `status: {}`, `status: {observedGeneration: 2}`}
	for version, want := range map[string][]wait.State{
		root(``):                      {ready},
		root(preserves):               {ready, pending, pending},
		subresource + root(``):        {ready, ready},
		declares(``):                  {ready, ready},
		declares(`properties: {}`):    {ready, ready},
		subresource + root(preserves): {pending, pending, pending},
		declares(preserves):           {pending, pending, pending},
		declares(`additionalProperties: {type: string}`):                 {pending, pending},
		root(`properties: {status: {type: string}}`):                     {pending},
		declares(`properties: {observedGeneration: {}}`):                 {pending, pending, ready},
		declares(`properties: {observedGeneration: {}, conditions: {}}`): {pending, pending, pending},
	} {
		crd := object(t, "apiextensions.k8s.io/v1 CustomResourceDefinition", `spec: {versions: [{name: v0}, {name: v1, `+version+`}]}`)
		for i, state := range want {
			content := object(t, widget, atTwo+statuses[i])
			if !status.NeedsSchema(content) {
				t.Errorf("%q does not ask for the schema", statuses[i])
			}
			wantVerdict(t, version+statuses[i], status.Judge(content, status.SchemaOf(crd, "v1")), state, "")
		}
		if got := status.SchemaOf(crd, "v2"); got != status.SchemaUnknown {
			t.Errorf("a version that is not there has the schema %d", got)
		}
	}
}
