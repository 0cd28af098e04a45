//go:build acceptance

package main

import (
	"os"
	"strings"
	"testing"
)

func TestTheTableOfTestReadsIsCurrent(t *testing.T) {
	table, err := generateTestReads(documentsOf(t), writtenReads)
	if err != nil {
		t.Fatal(err)
	}
	checkedIn, err := os.ReadFile("../../testreads/reads.txt")
	if err != nil {
		t.Fatal(err)
	}
	if table != string(checkedIn) {
		t.Error("reads.txt is out of date: run go generate ./internal/gcp/resource")
	}
}

func TestAWrittenReadThatTheDocumentsRuleOutIsRefused(t *testing.T) {
	for template, refused := range map[string]bool{
		"v2/projects/{project}/locations/us-east1/services?pageSize=1": false,
		"v2/projects/{project}/locations/-/services?pageSize=1":        true,
		"v2/projects/{project}/locations/us-east1/services?limit=1":    true,
		"v2/projects/{project}/services?pageSize=1":                    true,
	} {
		_, err := generateTestReads(documentsOf(t, "run"), map[string]string{"run": template})
		if (err != nil) != refused || (refused && !strings.Contains(err.Error(), "has no method")) {
			t.Errorf("%s: got %v", template, err)
		}
	}
}
