package main

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"terraform-provider-readiness/internal/gcp/resource"
)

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

func TestClassify(t *testing.T) {
	for _, test := range []struct{ enum, ready, failed string }{
		{"STATE_UNSPECIFIED CREATING ACTIVE DELETING", "ACTIVE", "DELETING"},
		{"ACTIVE SUCCEEDED FAILED CANCELLING CANCELLED", "SUCCEEDED", "CANCELLED FAILED"},
		{"JOB_STATE_RUNNING JOB_STATE_SUCCEEDED JOB_STATE_PARTIALLY_SUCCEEDED", "JOB_STATE_SUCCEEDED", "JOB_STATE_PARTIALLY_SUCCEEDED"},
		{"PENDING RUNNING READY", "READY", ""},
		{"STAGING RUNNING TERMINATED", "RUNNING", ""},
		{"CREATED RUNNING", "RUNNING", ""},
		{"ESTABLISHED NETWORK_ERROR FAILING_OVER FAILED_RETRYING FAILED", "ESTABLISHED", "FAILED"},
		{"RUNNING FAILED FAILED_PERMANENTLY", "RUNNING", "FAILED_PERMANENTLY"},
		{"ACTIVE INACTIVE COMPLETED", "ACTIVE COMPLETED", ""},
		{"RUNNING SUCCEEDED ROLLED_BACK", "SUCCEEDED", "ROLLED_BACK"},
		{"pending done", "done", ""},
		{"OPEN CLOSED", "", ""},
	} {
		ready, failed := classify(&schema{Enum: strings.Fields(test.enum)})
		if strings.Join(ready, " ") != test.ready || strings.Join(failed, " ") != test.failed {
			t.Errorf("%s: got ready %v and failed %v, want %q and %q", test.enum, ready, failed, test.ready, test.failed)
		}
	}
}

func TestAFailureThatIsDescribedAsRetriedIsPending(t *testing.T) {
	_, failed := classify(&schema{Enum: list{"READY", "ERROR", "INVALID"}, EnumDescriptions: list{"", "It will be retried.", "Delete it."}})
	if !slices.Equal(failed, list{"INVALID"}) {
		t.Errorf("got %v", failed)
	}
}

func TestAKindThatCanShowUnfinishedWorkGetsNoDerivedRule(t *testing.T) {
	object := func(name string, field *schema) *schema { return &schema{Properties: map[string]*schema{name: field}} }
	progress := &schema{Enum: list{"PENDING", "DONE"}}
	for name, test := range map[string]struct {
		response *schema
		hasRule  bool
	}{
		"no state":           {object("name", &schema{}), true},
		"a setting":          {object("loggingState", &schema{Enum: list{"ENABLED", "DISABLED"}}), true},
		"a state of its own": {object("state", progress), true},
		"another name":       {object("syncStatus", progress), false},
		"a nested state":     {object("details", object("result", progress)), false},
		"a state in a list":  {object("parts", &schema{Items: object("state", progress)}), false},
		"a pending change":   {object("pendingVersion", &schema{}), false},
	} {
		if rule := derive(read{doc: &document{}, response: test.response}); (rule != nil) != test.hasRule {
			t.Errorf("%s: got %+v", name, rule)
		}
	}
}
