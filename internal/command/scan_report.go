package command

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"terraform-provider-readiness/internal/scan"
	"terraform-provider-readiness/internal/scan/edit"
)

func writeScanText(w io.Writer, r *scan.Report, all bool) error {
	var text strings.Builder
	var slept, saved time.Duration
	var folded []string
	count := map[string]int{}
	for _, f := range r.Findings {
		count[f.Severity]++
		count[f.Advice]++
		slept += f.Slept
		saved += f.Saved
		if f.Advice != scan.Change && !all {
			folded = append(folded, f.Address)
			continue
		}
		fixedBy := ""
		if f.Fix != nil {
			count[*f.Fix]++
			fixedBy = map[string]string{scan.Safe: `"tfready fix" makes this edit. `, scan.Unsafe: `"tfready fix -unsafe" makes this edit. `}[*f.Fix]
		}
		fmt.Fprintf(&text, "%s:%d: %s: %s [%s]\n  %s\n  %sSee %s\n\n", f.File, f.Line, f.Severity, f.Address, f.Rule, f.Message, fixedBy, f.Help)
		if f.Suggestion != nil {
			fmt.Fprintln(&text, *f.Suggestion)
		}
	}
	if len(folded) > 0 {
		fmt.Fprintf(&text, "Waits that stay (%s): %d that no gate can replace, and %d for which scan cannot tell. -all gives the reasons.\n\n",
			firstFew(folded), count[scan.Keep], count[scan.CannotTell])
	}
	fmt.Fprintf(&text, "Files: %d. Errors: %d. Warnings: %d. Notes: %d. Could not be read: %d.\n",
		r.Files, count["error"], count["warning"], count["note"], len(r.Problems))
	if count[scan.Safe]+count[scan.Unsafe] > 0 {
		fmt.Fprintf(&text, "Findings that \"tfready fix\" corrects: %d, and with -unsafe %d more.\n", count[scan.Safe], count[scan.Unsafe])
	}
	fmt.Fprintf(&text, "Fixed sleeps take %.0f seconds, of which gates can replace %.0f.\n", slept.Seconds(), saved.Seconds())
	_, err := io.WriteString(w, text.String())
	return err
}

func firstFew(names []string) string {
	if len(names) > 3 {
		return strings.Join(names[:3], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}

func writeIndented[T *scan.Report | sarifLog](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

const (
	fingerprintName = "tfready/v1"
	// docsRoot is where the docs are, by the provider's source address. SARIF takes only an absolute link.
	docsRoot = "https://terraform.local/readiness/readiness/"
)

// The parts of SARIF 2.1.0 that a report uses.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind  string            `json:"columnKind"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID            string    `json:"id"`
		Description   sarifText `json:"shortDescription"`
		Help          sarifText `json:"help"`
		HelpURI       string    `json:"helpUri"`
		Configuration struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId,omitempty"`
		Level        string            `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints,omitempty"`
		Fixes        []sarifFix        `json:"fixes,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact sarifArtifact `json:"artifactLocation"`
			Region   sarifRegion   `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifArtifact struct {
		URI string `json:"uri"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitempty"`
		EndLine     int `json:"endLine,omitempty"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact     sarifArtifact      `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
)

// writeSARIF writes SARIF 2.1.0. A file that could not be read is a notification, not a result.
func writeSARIF(w io.Writer, r *scan.Report, version string) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "terraform-provider-readiness", Version: version}
	for _, rule := range scan.Rules {
		described := sarifRule{ID: rule.Name, Description: sarifText{rule.Title}, Help: sarifText{"See " + rule.Help()}, HelpURI: docsRoot + rule.Help()}
		described.Configuration.Level = rule.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, described)
	}
	for _, f := range r.Findings {
		message := f.Address + ": " + f.Message
		if f.Suggestion != nil {
			message += "\n\n" + *f.Suggestion
		}
		result := newSARIFResult(f.Severity, message, f.File, f.Line)
		result.RuleID = f.Rule
		result.Fingerprints = map[string]string{fingerprintName: f.Fingerprint}
		patches, err := r.Patches(f)
		if err != nil {
			return err
		}
		if len(patches) > 0 {
			result.Fixes = []sarifFix{newSARIFFix(r, *f.Fix, patches)}
		}
		run.Results = append(run.Results, result)
	}
	invocation := sarifInvocation{Successful: true, Notifications: []sarifResult{}}
	for _, p := range r.Problems {
		invocation.Notifications = append(invocation.Notifications, newSARIFResult("warning", p.Message, p.File, p.Line))
	}
	run.Invocations = []sarifInvocation{invocation}
	return writeIndented(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifArtifactOf(file string) sarifArtifact {
	return sarifArtifact{(&url.URL{Path: file}).String()}
}

func newSARIFResult(level, message, file string, line int) sarifResult {
	var location sarifLocation
	location.Physical.Artifact = sarifArtifactOf(file)
	location.Physical.Region.StartLine = line
	return sarifResult{Level: level, Message: sarifText{message}, Locations: []sarifLocation{location}}
}

func newSARIFFix(r *scan.Report, level string, patches []edit.Patch) sarifFix {
	fix := sarifFix{Description: sarifText{map[string]string{scan.Safe: "A safe edit", scan.Unsafe: "An edit that needs review"}[level]}}
	for _, p := range patches {
		change := sarifChange{Artifact: sarifArtifactOf(r.Name(p.File))}
		for _, e := range p.Edits {
			var region sarifRegion
			region.StartLine, region.StartColumn = p.File.Position(e.Start)
			region.EndLine, region.EndColumn = p.File.Position(e.End)
			change.Replacements = append(change.Replacements, sarifReplacement{region, sarifText{p.File.WithLineEnds(e.Text)}})
		}
		fix.Changes = append(fix.Changes, change)
	}
	return fix
}
