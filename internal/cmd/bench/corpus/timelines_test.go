package corpus_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/cmd/bench/corpus"
)

func event(step, works, object string) string {
	return fmt.Sprintf(`{"case": "c", "step": %q, "time": 1900000000.5, "type": "MODIFIED", "truth": {"works": %s}, "object": %s}`, step, works, object)
}

func fluxObject(group, kind, fields string) string {
	return fmt.Sprintf(`{"apiVersion": "%s.toolkit.fluxcd.io/v1", "kind": %q, "metadata": {"namespace": "a", "name": "app"},`+
		` "spec": {"sourceRef": {"kind": "GitRepository", "name": "app"}}, "status": {"conditions": [{"type": "Ready", "status": "True"}], %s}}`, group, kind, fields)
}

func source(revision string) string {
	return fluxObject("source", "GitRepository", `"artifact": {"revision": "`+revision+`"}`)
}

func applied(revision string) string {
	return fluxObject("kustomize", "Kustomization", `"lastAppliedRevision": "`+revision+`"`)
}

func inPhase(phase string) string {
	return `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": {"name": "w"}, "status": {"phase": "` + phase + `"}}`
}

func TestAReplayGivesRulesTheOtherObjects(t *testing.T) {
	got, err := runFile(t, corpus.TimelinesVariable, []string{
		event("install", "null", source("v1")), event("install", "true", applied("v1")),
		event("upgrade", "null", source("v2")), event("upgrade", "false", applied("v1")), event("upgrade", "true", applied("v2")),
	})
	if want := "timelines 0/1 = 0.0% (at most 2%) 0/2 = 0.0% (at most 0) 0/3"; err != nil || !strings.Contains(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAReplayCountsEachSortOfMiss(t *testing.T) {
	got, err := runFile(t, corpus.TimelinesVariable, []string{
		event("source comes later", "false", applied("v1")), event("source comes later", "null", source("v1")),
		event("recovers", "false", inPhase("Failed")), event("recovers", "true", inPhase("Succeeded")),
		event("never says so", "true", inPhase("Running")),
		event("ends broken", "false", inPhase("Failed")),
	})
	if !errors.Is(err, corpus.ErrTargetMissed) {
		t.Errorf("got the error %v", err)
	}
	for _, want := range []string{
		"timelines 1/3 = 33.3% (at most 2%) MISSED 1/2 = 50.0% (at most 0) MISSED 1/3 = 33.3% (at most 0) MISSED",
		"false ready: c, source comes later", "wrongly failed: c, recovers", "missed ready: c, never says so",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}

func TestAReplayRefusesWhatItCannotScore(t *testing.T) {
	for text, want := range map[string]string{event("a", "null", source("v1")): "no event to score", configMap: "line 1: an event needs"} {
		if _, err := runFile(t, corpus.TimelinesVariable, []string{text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
