// Command bench measures the provider beside its peers, and prints the table of the performance guide.
// It fails if a figure is worse than its limit in limits.go, and lists the goals that are not met.
//
//	bench [-seed N] [-quick] [-misses] [ROW...]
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
)

// rowLimit ends a row that hangs.
const rowLimit = 5 * time.Minute

const corpusRow = "corpus"

// experiment makes one row. Its error means that it could not measure, not that a figure is bad.
type experiment struct {
	name    string
	measure func(*lab) ([]figure, error)
}

// stages run one after another. The experiments of one stage run together, so all but one mostly wait.
var stages = [][]experiment{
	{{"stack", stack}, {"idle", idle}},
	{{"faults", faults}},
	{{"latency", latency}, {"outage", outage}},
	{{"settled", settled}},
	{{"selector", selector}},
	{{"deployments", manyDeployments}},
	{{"refresh", refresh}},
	{{"relay", relay}},
	{{"command", waitFromAShell}},
	{{"start", start}},
	{{"scan", scanSpeed}},
}

func main() {
	var s settings
	misses := flag.Bool("misses", false, "list the objects that the status rules judge wrongly")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of every random order and pause")
	flag.BoolVar(&s.quick, "quick", false, "only see that the rows run, with one round and small sizes; the figures mean nothing")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [flags] [ROW...]\nrows: %s\n", strings.Join(rowNames(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := runRows(flag.Args(), s, *misses); err != nil {
		fmt.Fprintln(os.Stderr, err)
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

func runRows(names []string, s settings, listMisses bool) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if len(chosen) > 0 {
		err = runStages(chosen, s)
	}
	if len(names) == 0 || slices.Contains(names, corpusRow) {
		err = errors.Join(err, corpus.Run(os.Stdout, listMisses))
	}
	return err
}

// runStages writes Markdown to standard output, and everything else to standard error.
func runStages(chosen [][]experiment, s settings) error {
	machine, err := s.prepare(context.Background())
	if err != nil {
		return err
	}
	fmt.Printf("%sSeed %d. The load average was %s at the start.\n\n%s", machine, s.seed, loadAverage(), tableHeading)

	began := time.Now()
	var all []figure
	for _, stage := range chosen {
		figures := make([][]figure, len(stage))
		errs := make([]error, len(stage))
		var group sync.WaitGroup
		for i, e := range stage {
			group.Go(func() { figures[i], errs[i] = e.run(s) })
		}
		group.Wait()
		for i, e := range stage {
			for _, f := range figures[i] {
				fmt.Print(f.line(e.name))
			}
			all = append(all, figures[i]...)
		}
		err = errors.Join(err, errors.Join(errs...))
	}
	fmt.Printf("\nThe run took %v.\n", time.Since(began).Round(time.Second))
	if s.quick {
		fmt.Println("With -quick these figures mean nothing, and are not judged.")
		return err
	}
	unmet, worse := judge(all)
	for _, goal := range unmet {
		fmt.Fprintln(os.Stderr, "Goal not met:", goal)
	}
	return errors.Join(err, worse)
}

func (e experiment) run(s settings) ([]figure, error) {
	ctx, cancel := context.WithTimeout(context.Background(), rowLimit)
	defer cancel()
	l := &lab{ctx: ctx, settings: s}
	figures, err := e.measure(l)
	if err = errors.Join(err, l.close()); err != nil {
		return nil, fmt.Errorf("%s was not measured: %w", e.name, err)
	}
	return figures, nil
}
