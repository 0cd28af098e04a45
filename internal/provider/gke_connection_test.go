package provider

import "testing"

func TestOnlyAGKEBlockSaysWhichProjectAClusterIsIn(t *testing.T) {
	viaGKE := &kubernetesArgs{GKE: &gkeConnectionArgs{Cluster: "projects/apps/locations/us-central1/clusters/main"}}
	// This path also reads as project/location/cluster.
	viaFile := &kubernetesArgs{ConfigPath: new("build/prod/kubeconfig")}
	for _, variable := range []string{"GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"} {
		t.Setenv(variable, "")
	}
	for name, tc := range map[string]struct {
		own, providers *kubernetesArgs
		want           string
	}{
		"its own gke":               {viaGKE, viaFile, "apps"},
		"the provider's gke":        {nil, viaGKE, "apps"},
		"its own kubeconfig":        {viaFile, viaGKE, ""},
		"the provider's kubeconfig": {nil, viaFile, ""},
	} {
		e := &env{settings: &settings{args: providerArgs{Kubernetes: tc.providers}}}
		_, err := bindGKENEG(e, gkeNEGArgs{Kubernetes: tc.own, Service: "front", Port: 80})
		if got := e.gkeProject(tc.own); got != tc.want || (err == nil) != (tc.want != "") {
			t.Errorf("%s: got the project %q and %v, want %q", name, got, err, tc.want)
		}
	}
}
