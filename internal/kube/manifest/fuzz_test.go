package manifest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-readiness/internal/kube/manifest"
)

func FuzzRead(f *testing.F) {
	for _, test := range readable {
		f.Add(test.text)
	}
	for text := range unreadable {
		f.Add(text)
	}
	f.Add(aliasBomb("x", 2))
	f.Add("\u00a0\n--- \u0085")
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := manifest.Read(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "document ") && !strings.HasPrefix(err.Error(), "the manifest ") {
				t.Errorf("the error has no place: %v", err)
			}
			return
		}
		for _, object := range objects {
			if object.Kind == "" || object.APIVersion == "" || object.Document < 1 || object.Line < 1 {
				t.Errorf("incomplete object %+v", object)
			}
			// The copy panics on any type that decoded JSON does not have.
			if _, err := json.Marshal(runtime.DeepCopyJSON(object.Content)); err != nil {
				t.Error(err)
			}
		}
	})
}
