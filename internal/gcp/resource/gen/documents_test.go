//go:build acceptance

package main

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-readiness/internal/gcp/resource"
)

// The tests that read Google's documents have the acceptance tag, so that they run without the race detector.
// It makes decoding many times slower, and the generator starts no goroutine.
var sharedDocuments = sync.OnceValues(readDocuments)

func documentsOf(t *testing.T, apis ...string) []*document {
	t.Helper()
	documents, err := sharedDocuments()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(slices.Clone(documents), func(d *document) bool { return apis != nil && !slices.Contains(apis, d.api()) })
}

func TestTheTableIsCurrentAndEveryWrittenRuleIsInTheDocuments(t *testing.T) {
	table, err := generate(documentsOf(t), writtenRules)
	if err != nil {
		t.Fatal(err)
	}
	checkedIn, err := os.ReadFile("../kinds.txt")
	if err != nil {
		t.Fatal(err)
	}
	if table != string(checkedIn) {
		t.Error("kinds.txt is out of date: run go generate ./internal/gcp/resource")
	}
	if len(table) > 1<<20 {
		t.Errorf("the table has %d bytes, and may add only 1 MB to the provider", len(table))
	}
}

func TestAWrittenRuleThatIsNotInTheDocumentsIsRefused(t *testing.T) {
	certificates := func(checks ...resource.Check) override {
		return override{api: "certificatemanager", collections: list{"certificates"}, checks: checks}
	}
	for want, rule := range map[string]override{
		"has no collection certs":                                    {api: "certificatemanager", collections: list{"certs"}},
		"certmanager has no collection":                              {api: "certmanager", collections: list{"certificates"}},
		"no field managed.status":                                    certificates(is("managed.status", "ACTIVE")),
		"managed.state has no value UP":                              certificates(is("managed.state", "UP")),
		"has no value BROKEN":                                        certificates(resource.Check{Field: "managed.state", Failed: list{"BROKEN"}}),
		"no field generation":                                        certificates(resource.Check{Field: "name", Equals: "generation"}),
		"no field manged":                                            certificates(resource.Check{Field: "name", If: &when{Field: "manged"}}),
		"no value of scope matches ^ALL$":                            certificates(resource.Check{Field: "name", Unless: &when{Field: "scope", Pattern: "^ALL$"}}),
		"no field managed.issue":                                     {api: "certificatemanager", collections: list{"certificates"}, causes: list{"managed.issue"}},
		"no state to add values to":                                  {api: "certificatemanager", collections: list{"certificates"}, alsoReady: list{"ACTIVE"}},
		"no field managed.authorizationAttemptInfo.state=BAD.domain": certificates(is("managed.authorizationAttemptInfo.state=BAD.domain")),
	} {
		if _, err := generate(documentsOf(t, "certificatemanager"), []override{rule}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
