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
	"terraform-provider-readiness/internal/sandbox/tools"
)

// The addresses in examples/demo that the show follows.
const (
	gkeCluster = "google_container_cluster.main"
	namespace  = "kubernetes_namespace_v1.app"
)

// place starts the cluster's id, and is left out to keep the lines short.
const place = "projects/" + googlesim.DefaultProject + "/locations/" + googlesim.DefaultZone + "/"

type show struct {
	out     io.Writer
	cli     cli.CLI
	cluster *controlplane.ControlPlane
}

// apply applies the example to a new world, and tells what happens as it does.
func (s show) apply(ctx context.Context, title string, flags ...string) (cli.Outcome, error) {
	root, err := tools.Root()
	if err != nil {
		return cli.Outcome{}, err
	}
	shell, err := cli.NewShell(ctx, s.cli, tools.GoogleProvider, tools.KubernetesProvider)
	if err != nil {
		return cli.Outcome{}, err
	}
	defer shell.Close()
	if err := shell.CopyDir(filepath.Join(root, "examples", "demo"), "."); err != nil {
		return cli.Outcome{}, err
	}
	world, err := newWorld(s.cluster)
	if err != nil {
		return cli.Outcome{}, err
	}
	defer world.close()
	maps.Copy(shell.Env, world.google.Env())

	fmt.Fprintf(s.out, "\n%s\n\n", title)
	command, err := shell.Start(append([]string{"apply", "-json", "-auto-approve"}, flags...)...)
	if err != nil {
		return cli.Outcome{}, err
	}
	defer command.Kill()
	narrator := narrator{out: s.out, cliName: s.cli.Name, progressFile: shell.ProgressFile, start: time.Now()}
	if err := follow(ctx, command, world.timeline(ctx), &narrator); err != nil {
		return cli.Outcome{}, err
	}
	outcome := command.Outcome()
	for _, failure := range outcome.Errors {
		narrator.say(s.cli.Name, strings.TrimSpace("Error: "+failure.Summary+"\n"+failure.Detail))
	}
	return outcome, nil
}

// follow narrates until the command ends, and plays the timeline from when the cluster is created.
func follow(ctx context.Context, command *cli.Command, timeline []event, narrator *narrator) error {
	var created time.Time
	for {
		ended, soFar := command.Ended(), command.SoFar()
		if created.IsZero() && soFar.Index("apply_complete", gkeCluster) >= 0 {
			created = time.Now()
		}
		narrator.catchUp(soFar.Events)
		for !created.IsZero() && len(timeline) > 0 && time.Since(created) >= timeline[0].after {
			narrator.say("world", timeline[0].story)
			if err := timeline[0].happen(); err != nil {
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

// narrator merges the CLI's events and the gates' progress into one account.
type narrator struct {
	out                   io.Writer
	cliName, progressFile string
	start                 time.Time
	eventsTold, linesTold int
}

func (n *narrator) say(who, what string) {
	fmt.Fprintf(n.out, "%4.0fs  %-9s  %s\n", time.Since(n.start).Seconds(), who, strings.ReplaceAll(what, place, ""))
}

func (n *narrator) catchUp(events []cli.Event) {
	progress, _ := os.ReadFile(n.progressFile) // It does not exist until a gate has looked.
	lines := strings.Split(string(progress), "\n")
	for ; n.linesTold < len(lines)-1; n.linesTold++ {
		_, afterTime, _ := strings.Cut(lines[n.linesTold], " ")
		n.say("gate", afterTime)
	}
	for ; n.eventsTold < len(events); n.eventsTold++ {
		event := events[n.eventsTold]
		created := event.Action == "create" && event.Type != "planned_change" && event.Type != "apply_progress"
		if created || event.Type == "change_summary" {
			n.say(n.cliName, event.Message)
		}
	}
}
