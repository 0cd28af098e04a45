package live

import (
	"strings"
	"testing"
)

func TestOnlyGoogleProjectNamesTheProject(t *testing.T) {
	env := map[string]string{"CLOUDSDK_CORE_PROJECT": "production", "GOOGLE_CLOUD_PROJECT": "production"}
	getenv := func(name string) string { return env[name] }
	if _, err := NamedProject(getenv); err == nil || !strings.Contains(err.Error(), "set GOOGLE_PROJECT") {
		t.Fatalf("got %v, want a refusal that names the variable", err)
	}

	env["GOOGLE_PROJECT"], env["GOOGLE_ZONE"] = "scratch-project", "europe-west1-b"
	project, err := NamedProject(getenv)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"scratch-project", "europe-west1-b", "GKE cluster", "US$", "make sweep"} {
		if !strings.Contains(project.Notice(), want) {
			t.Errorf("the notice lacks %q:\n%s", want, project.Notice())
		}
	}
}
