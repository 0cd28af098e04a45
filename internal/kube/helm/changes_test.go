//go:build acceptance

package helm

import (
	"context"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// firstVerdict returns the verdict of a wait's first check.
func firstVerdict(t *testing.T, probe *Probe) (first wait.Verdict) {
	subject := wait.Probes[Deployed]{Probe: func(ctx context.Context) (deployed Deployed, _ wait.Verdict) {
		deployed, first = probe.Check(ctx)
		return deployed, wait.Readyf("checked")
	}}
	if _, err := wait.Until(t.Context(), wait.Policy{Timeout: time.Minute, PollInterval: time.Second}, subject, func(wait.Change) {}); err != nil {
		t.Fatal(err)
	}
	return first
}

func TestTheRecordsShowWhetherASpecChanged(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			c := controlplane.Shared(t)
			kind := kubetest.NewCustomKind(c, "Widget")
			c.Apply(kind.Definition(kubetest.WithStatus))
			template := kind.Object("a", "spec: {size: 1{{ if not .Values.plain }}, cache: true{{ end }} }")
			chart := writeChart(t, strings.Replace(template, "{name: a}", "{name: a, labels: {chart: r{{ .Release.Revision }} } }", 1))
			widget := c.Ref(kind.Group+"/v1", kind.Kind, "a")
			upgrade := func(args ...string) wait.Verdict {
				time.Sleep(time.Second) // The server records whole seconds.
				c.Run(tools.Helm, append([]string{"upgrade", "shop", chart, mode}, args...)...)
				return firstVerdict(t, newProbe(t, c.Connection, c.Namespace, 0))
			}
			c.Run(tools.Helm, "install", "shop", chart, mode)
			c.PatchStatus(widget, `{conditions: [{type: Ready, status: "True"}]}`)

			const held = "written before the last change"
			waittest.Want(t, upgrade("--set=plain=true"), wait.Pending, held)
			// A new label neither ends that hold, nor starts another.
			waittest.Want(t, upgrade("--set=plain=true"), wait.Pending, held)
			c.PatchStatus(widget, `{cache: false}`)
			waittest.Want(t, upgrade("--set=plain=true"), wait.Ready)

			c.Patch(widget, "{spec: {zone: b}}")
			waittest.Want(t, firstVerdict(t, newProbe(t, c.Connection, c.Namespace, 0)), wait.Pending, held)
		})
	}
}
