package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/sandbox/slowcluster"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// The addresses in examples/demo that the demo follows.
const (
	gkeCluster = "google_container_cluster.main"
	namespace  = "kubernetes_namespace_v1.app"
)

// idPrefix starts the cluster's id, and is left out to keep the lines short.
const idPrefix = "projects/" + googlesim.DefaultProject + "/locations/" + googlesim.DefaultZone + "/"

// demo applies the example and prints what happens.
type demo struct {
	out     io.Writer
	cli     cli.CLI
	cluster *controlplane.ControlPlane
}

// apply applies the example to a new simulated project, and prints what happens.
func (d demo) apply(ctx context.Context, title string, flags ...string) (cli.Outcome, error) {
	root, err := tools.Root()
	if err != nil {
		return cli.Outcome{}, err
	}
	shell, err := cli.NewShell(ctx, d.cli, tools.GoogleProvider, tools.KubernetesProvider)
	if err != nil {
		return cli.Outcome{}, err
	}
	defer shell.Close()
	if err := shell.CopyDir(filepath.Join(root, "examples", "demo"), "."); err != nil {
		return cli.Outcome{}, err
	}
	project, err := slowcluster.NewProject(d.cluster, googlesim.DefaultAccount)
	if err != nil {
		return cli.Outcome{}, err
	}
	defer project.Close()
	maps.Copy(shell.Env, project.Google.Env())

	fmt.Fprintf(d.out, "\n%s\n\n", title)
	command, err := shell.Start(append([]string{"apply", "-json", "-auto-approve"}, flags...)...)
	if err != nil {
		return cli.Outcome{}, err
	}
	defer command.Kill()
	printer := printer{out: d.out, cliName: d.cli.Name, progressFile: shell.ProgressFile, start: time.Now()}
	if err := follow(ctx, command, project.Timeline(ctx), &printer); err != nil {
		return cli.Outcome{}, err
	}
	outcome := command.Outcome()
	for _, failure := range outcome.Errors {
		printer.print(d.cli.Name, strings.TrimSpace("Error: "+failure.Summary+"\n"+failure.Detail))
	}
	return outcome, nil
}

// follow prints until the command ends, and starts the timeline when the cluster is created.
func follow(ctx context.Context, command *cli.Command, timeline []slowcluster.Event, printer *printer) error {
	var created time.Time
	for {
		ended, soFar := command.Ended(), command.SoFar()
		if created.IsZero() && soFar.Index("apply_complete", gkeCluster) >= 0 {
			created = time.Now()
		}
		printer.printNew(soFar.Events)
		for !created.IsZero() && len(timeline) > 0 && time.Since(created) >= timeline[0].After {
			printer.print("cluster", timeline[0].Description)
			if err := timeline[0].Run(); err != nil {
				return err
			}
			timeline = timeline[1:]
		}
		if ended {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// printer merges the CLI's events and the gates' progress into one log.
type printer struct {
	out                         io.Writer
	cliName, progressFile       string
	start                       time.Time
	eventsPrinted, linesPrinted int
}

func (p *printer) print(who, what string) {
	fmt.Fprintf(p.out, "%4.0fs  %-9s  %s\n", time.Since(p.start).Seconds(), who, strings.ReplaceAll(what, idPrefix, ""))
}

func (p *printer) printNew(events []cli.Event) {
	progress, _ := os.ReadFile(p.progressFile) // It does not exist until a gate has made its first check.
	lines := strings.Split(string(progress), "\n")
	for ; p.linesPrinted < len(lines)-1; p.linesPrinted++ {
		_, afterTime, _ := strings.Cut(lines[p.linesPrinted], " ")
		p.print("gate", afterTime)
	}
	for ; p.eventsPrinted < len(events); p.eventsPrinted++ {
		event := events[p.eventsPrinted]
		created := event.Action == "create" && event.Type != "planned_change" && event.Type != "apply_progress"
		if created || event.Type == "change_summary" {
			p.print(p.cliName, event.Message)
		}
	}
}
