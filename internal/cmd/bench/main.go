// Command bench measures the provider against its peers and its targets, and fails if it misses one.
//
//	bench [-seed N] [-misses] [ROW...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/corpus"
	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/cli"
)

// rowLimit ends a row that hangs.
const rowLimit = 8 * time.Minute

const corpusRow = "corpus"

// experiment makes one row. Its error means that it could not measure, not that a target was missed.
type experiment struct {
	name    string
	measure func(*lab) (report.Row, error)
}

// stages run one after another. The experiments of one stage run together, so they mostly idle.
var stages = [][]experiment{
	{{"stack", stack}},
	{{"latency", latency}},
	{{"outage", outage}, {"idle", idle}, {"google", googleQuota}},
	{{"restart", restart}},
	{{"faults", faults}},
	{{"selector", selector}},
	{{"manifest", manifest}},
	{{"spread", spread}, {"arrival", arrival}, {"unrelated", unrelated}},
	{{"refresh", refresh}},
	{{"gates", manyGates}},
	{{"start", start}},
	{{"scan", scanSpeed}},
	{{"relay", relayThroughput}},
	{{"relay-30ms", relayThroughputDistant}},
	{{"hold", relayHold}},
	{{"slots", slots}},
	{{"soak", soak}},
}

func main() {
	if os.Getenv(serveVariable) != "" {
		exitOn(serveInspected())
		return
	}
	misses := flag.Bool("misses", false, "list the objects that the status rules judge wrongly")
	seed := flag.Uint64("seed", 1, "the seed of every random order and pause")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [flags] [ROW...]\nrows: %s\n", strings.Join(rowNames(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	exitOn(runRows(flag.Args(), *seed, *misses))
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func rowNames() []string {
	var names []string
	for _, e := range slices.Concat(stages...) {
		names = append(names, e.name)
	}
	return append(names, corpusRow)
}

// choose returns the stages less the experiments that are not named. No names means all.
func choose(names []string) ([][]experiment, error) {
	for _, name := range names {
		if !slices.Contains(rowNames(), name) {
			return nil, fmt.Errorf("there is no row %q: flags come first, then any of %s", name, strings.Join(rowNames(), " "))
		}
	}
	var chosen [][]experiment
	for _, stage := range stages {
		stage = slices.DeleteFunc(slices.Clone(stage), func(e experiment) bool { return len(names) > 0 && !slices.Contains(names, e.name) })
		if len(stage) > 0 {
			chosen = append(chosen, stage)
		}
	}
	return chosen, nil
}

func runRows(names []string, seed uint64, listMisses bool) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if len(chosen) > 0 {
		err = runStages(chosen, seed)
	}
	if len(names) == 0 || slices.Contains(names, corpusRow) {
		err = errors.Join(err, corpus.Run(os.Stdout, listMisses))
	}
	return err
}

func runStages(chosen [][]experiment, seed uint64) error {
	clis, err := cli.Selection()
	if err != nil {
		return err
	}
	heading, err := prepare(context.Background(), clis[0])
	if err != nil {
		return err
	}
	fmt.Printf("%sSeed %d. A ratio is to the first line of its row, unless it says otherwise.\n\n", heading, seed)

	began := time.Now()
	var missed []string
	for _, stage := range chosen {
		load := loadAverage()
		texts, met := make([]string, len(stage)), make([]bool, len(stage))
		var group sync.WaitGroup
		for i, e := range stage {
			group.Go(func() { texts[i], met[i] = e.run(clis[0], seed) })
		}
		group.Wait()
		for i, e := range stage {
			fmt.Printf("%s  load average %s before, %s after\n\n", texts[i], load, loadAverage())
			if !met[i] {
				missed = append(missed, e.name)
			}
		}
	}
	fmt.Printf("Measured in %v.\n\n", time.Since(began).Round(time.Second))
	if len(missed) > 0 {
		return fmt.Errorf("not met: %s", strings.Join(missed, ", "))
	}
	return nil
}

func (e experiment) run(c cli.CLI, seed uint64) (text string, met bool) {
	ctx, cancel := context.WithTimeout(context.Background(), rowLimit)
	defer cancel()
	l := &lab{ctx: ctx, cli: c, seed: seed}
	row, err := e.measure(l)
	if err = errors.Join(err, l.close()); err != nil {
		return fmt.Sprintf("%s: NOT MEASURED: %v\n", e.name, err), false
	}
	return row.Format(e.name), row.Met
}
