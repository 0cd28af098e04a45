package provider

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// The descriptions are made from the values that a wait uses.
func TestEachGateHasItsDocumentedDefaults(t *testing.T) {
	windows := map[string]string{"gke_cluster": "15s", "google_access": "15s", "kube_endpoint": "5s", "kube_admission": "3s"}
	warnOnRefresh := []string{"gke_cluster", "kube_endpoint", "network_peering", "sql_instance", "gke_neg"}
	onDestroy := []string{"compute_unused", "kube_gone"}

	schemas, err := NewServer("test").GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil || len(schemas.ResourceSchemas) == 0 {
		t.Fatal(err, schemas)
	}
	for typeName, resource := range schemas.ResourceSchemas {
		name := strings.TrimPrefix(typeName, "readiness_")
		want := map[string]string{"stable_for": "Default `" + cmp.Or(windows[name], "0s") + "`.", "on_refresh": "Default `skip`."}
		if slices.Contains(warnOnRefresh, name) {
			want["on_refresh"] = "Default `warn`."
		} else if slices.Contains(onDestroy, name) {
			want["on_refresh"] = "Only `skip`"
		}
		for _, a := range resource.Block.Attributes {
			if !strings.Contains(a.Description, want[a.Name]) || (a.Name == "poll_interval" && strings.Contains(a.Description, "`0s`")) {
				t.Errorf("%s.%s: %s", name, a.Name, a.Description)
			}
		}
		if schemas.DataSourceSchemas[typeName] == nil || schemas.ActionSchemas[typeName] == nil {
			t.Errorf("%s does not come in all three forms", name)
		}
	}
}
