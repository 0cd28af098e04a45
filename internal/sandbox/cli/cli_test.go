package cli

import (
	"slices"
	"testing"
)

func TestSelection(t *testing.T) {
	for value, want := range map[string][]CLI{"": {Terraform}, "both": {Terraform, OpenTofu}, "terraform": {Terraform}, "tofu": {OpenTofu}, "opentofu": nil} {
		t.Setenv("SANDBOX_CLI", value)
		if got, err := Selection(); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("SANDBOX_CLI=%s selects %v, %v", value, got, err)
		}
	}
}
