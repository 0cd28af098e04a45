package testreads

import "testing"

func TestHas(t *testing.T) {
	for service, want := range map[string]bool{
		"compute.googleapis.com":            true,
		"servicemanagement.googleapis.com":  true,
		"analyticshub.googleapis.com":       true,
		"metastore.googleapis.com":          true,
		"bigquerydatapolicy.googleapis.com": true,
		"bigquerystorage.googleapis.com":    false,
		"redis":                             false,
		"redis.example.com":                 false,
		"edis.googleapis.com":               false,
		".googleapis.com":                   false,
	} {
		if got := Has(service); got != want {
			t.Errorf("%s: got %t", service, got)
		}
	}
}
