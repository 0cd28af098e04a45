package main

import (
	"debug/elf"
	"fmt"
	"os"
	"strings"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

const startRounds = 11

// start times validate, which does little but start the provider and load its schema.
func start(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("validate with one empty provider block, median of %d, and the size of the binary", startRounds),
		Target:  "neither more than hashicorp/kubernetes",
	}
	gates, err := l.shell(`provider "readiness" {}`, "readiness")
	if err != nil {
		return row, err
	}
	peer, err := l.shell(`provider "kubernetes" {}`, "kubernetes")
	if err != nil {
		return row, err
	}
	ours, theirs, err := alternate(startRounds,
		func(int) (time.Duration, error) { return l.timed(gates, "validate") },
		func(int) (time.Duration, error) { return l.timed(peer, "validate") })
	if err != nil {
		return row, err
	}
	_, ourSize, err := sizeOf(tools.Readiness())
	if err != nil {
		return row, err
	}
	whole, theirSize, err := sizeOf(tools.KubernetesProvider.Path(l.ctx))
	if err != nil {
		return row, err
	}
	row.Add("readiness", report.Spread(ours), "")
	row.Add("hashicorp/kubernetes", report.Spread(theirs), report.Ratio(report.Median(theirs), report.Median(ours)))
	row.Add("readiness, without symbols", report.Megabytes(ourSize), "")
	row.Add("hashicorp/kubernetes, without symbols", fmt.Sprintf("%s (%s with them)", report.Megabytes(theirSize), report.Megabytes(whole)),
		report.Ratio(theirSize, ourSize)+" the line above")
	row.Met = report.Median(ours) <= report.Median(theirs) && ourSize <= theirSize
	return row, nil
}

// sizeOf returns the size of a program with and without its symbols, which our release strips and a
// peer's package may keep. It finds symbols in ELF files only. It passes on the error of the lookup.
func sizeOf(path string, lookupErr error) (whole, stripped int64, err error) {
	if lookupErr != nil {
		return 0, 0, lookupErr
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, 0, err
	}
	stripped = info.Size()
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		for _, section := range file.Sections {
			if strings.Contains(section.Name, "debug_") || section.Name == ".symtab" || section.Name == ".strtab" {
				stripped -= int64(section.FileSize)
			}
		}
	}
	return info.Size(), stripped, nil
}

const (
	configMapCount = 200
	refreshRounds  = 5
)

func configMaps(namespace string, count int) string {
	return fmt.Sprintf(`
resource "kubernetes_config_map_v1" "object" {
  count = %d
  metadata {
    namespace = %q
    name      = "object-${count.index}"
  }
  data = { index = count.index }
}`, count, namespace)
}

func refresh(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("a plan that refreshes %d resources, median of %d", configMapCount, refreshRounds),
		Target:  "no slower than kubernetes_config_map_v1",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	namespace, err := c.namespace()
	if err != nil {
		return row, err
	}
	peer, err := l.shell(kubernetesProvider(c.user("peer"))+configMaps(namespace, configMapCount), "kubernetes")
	if err != nil {
		return row, err
	}
	gates, err := l.shell(gateProvider(c.user("gates"))+fmt.Sprintf(`
resource "readiness_kube_object" "wait" {
  count       = %d
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = %q
  name        = "object-${count.index}"
  on_refresh  = "warn"
}`, configMapCount, namespace), "readiness")
	if err != nil {
		return row, err
	}
	for _, shell := range []*cli.Shell{peer, gates} {
		if _, err := l.timed(shell, applyArgs...); err != nil {
			return row, err
		}
	}

	began := time.Now()
	plan := func(shell *cli.Shell) func(int) (time.Duration, error) {
		return func(int) (time.Duration, error) { return l.timed(shell, "plan", "-json", "-detailed-exitcode") }
	}
	ours, theirs, err := alternate(refreshRounds, plan(gates), plan(peer))
	if err != nil {
		return row, err
	}
	for _, side := range []struct {
		label, user string
		times       []time.Duration
	}{{gateWaiter.name, "gates", ours}, {"kubernetes_config_map_v1", "peer", theirs}} {
		requests, err := c.requests(side.user, began)
		if err != nil {
			return row, err
		}
		perPlan := len(requests) / refreshRounds
		if perPlan < configMapCount {
			return row, fmt.Errorf("%s made %d requests in a plan, so it did not read each object", side.label, perPlan)
		}
		row.Add(side.label, fmt.Sprintf("%s, %d requests", report.Spread(side.times), perPlan), report.Ratio(report.Median(side.times), report.Median(ours)))
	}
	row.Met = report.Median(ours) <= report.Median(theirs)
	return row, nil
}
