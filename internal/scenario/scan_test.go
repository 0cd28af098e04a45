//go:build acceptance

package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"regexp"
	"testing"

	"terraform-provider-readiness/internal/command"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

type scanFinding struct{ Rule, File, Address, Suggestion string }

func scanWorkspace(t *testing.T, w *cli.Workspace) (status int, findings []scanFinding) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status = command.Run(t.Context(), command.Program{Stdout: &stdout, Stderr: &stderr}, []string{"scan", "-format", "json", w.Dir})
	var report struct{ Findings []scanFinding }
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil || stderr.Len() > 0 {
		t.Fatalf("scan: %v\n%s", err, &stderr)
	}
	return status, report.Findings
}

func TestScanSuggestionsAndFixesValidate(t *testing.T) {
	for _, fixture := range []string{"sleeps", "scripts", "races", "json"} {
		t.Run(fixture, func(t *testing.T) {
			t.Parallel()
			w := cli.Selected(t)[0].Workspace(t)
			w.Copy("internal/scan/testdata/"+fixture, ".")
			_, findings := scanWorkspace(t, w)
			pasted := map[string]string{}
			for _, f := range findings {
				pasted[path.Dir(f.File)] += f.Suggestion
			}
			if pasted["."] == "" {
				t.Fatal("there is nothing to paste")
			}
			for dir, text := range pasted {
				w.Write(path.Join(dir, "pasted.tf"), text)
			}
			w.Validate().WantSuccess()

			if fixture != "json" {
				w = cli.Selected(t)[0].Workspace(t)
				w.Copy("internal/scan/testdata/"+fixture, ".")
				fixWorkspace(t, w, "-unsafe")
				w.Validate().WantSuccess()
			}
		})
	}
}

func TestScanFindsTheRaceThatFailsAnApply(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		// The example, as someone would write it who had not heard of the race.
		ungated := func() *googleStack {
			s := newGoogleStack(t, c, "private-cloud-sql")
			gate := regexp.MustCompile(`(?s)resource "readiness_network_peering".*?\n}|depends_on += \[readiness_network_peering[^]]*]`)
			s.Config(gate.ReplaceAllString(s.Read("main.tf"), ""))
			s.hurry("readiness_sql_instance.main")
			return s
		}
		failed := ungated()
		// Nothing orders the two creates, so the test does: the connection is held until the instance has failed.
		held, release := context.WithCancel(t.Context())
		failed.sim.Before(googlesim.Match{Service: "servicenetworking", Method: "POST", Path: "/connections$"}, func(googlesim.Request) { <-held.Done() })
		racing := failed.StartApply()
		racing.AwaitEvent("apply_errored", "google_sql_database_instance.main")
		release()
		racing.Wait().WantError("google_sql_database_instance.main", "private services connection")

		status, findings := scanWorkspace(t, failed.Workspace)
		if status != 1 || len(findings) != 1 || findings[0].Address != "google_sql_database_instance.main" {
			t.Fatalf("exit status %d, with %+v", status, findings)
		}

		// The connection now exists, so the corrected stack goes to a new project.
		s := ungated()
		fixWorkspace(t, s.Workspace)
		s.hurry("readiness_network_peering.main")
		activate := s.peerLate("orders")
		apply := s.StartApply()
		apply.AwaitProgress("INACTIVE")
		activate()
		apply.Wait().WantSuccess()
		if instance := theOnly[googlesim.SQLInstance](s); instance.PrivateIP == "" {
			t.Errorf("the instance has no private address: %+v", instance)
		}
		if status, findings := scanWorkspace(t, s.Workspace); status != 0 || len(findings) > 0 {
			t.Errorf("afterwards the exit status is %d, with %+v", status, findings)
		}
	})
}
