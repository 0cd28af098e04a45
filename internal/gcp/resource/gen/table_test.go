package main

import (
	"slices"
	"strings"
	"testing"
)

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
