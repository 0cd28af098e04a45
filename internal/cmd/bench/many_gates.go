package main

import (
	"fmt"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/tools"
)

func manyGates(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: "the provider's processor time for an apply of gates on ready objects, median of 3",
		Target:  "1,000 gates take at most 12 times as much as 100",
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	o, err := c.place(widgets, 1000)
	if err == nil {
		err = c.create(o)
	}
	for i := 0; i < o.count && err == nil; i++ {
		err = c.markReady(o, i, 1)
	}
	if err != nil {
		return row, err
	}
	gates := func(count int) func(int) (time.Duration, error) {
		return func(int) (time.Duration, error) { return applyGates(c, o, count) }
	}
	few, many, err := alternate(3, gates(100), gates(o.count))
	if err != nil {
		return row, err
	}
	row.Add("100 gates", report.Spread(few), "")
	row.Add("1,000 gates", report.Spread(many), report.Ratio(report.Median(many), report.Median(few)))
	row.Met = report.Median(many) <= 12*report.Median(few)
	return row, nil
}

// applyGates returns the processor time of one provider process that serves both the plan and the apply.
func applyGates(c *cluster, o objects, count int) (time.Duration, error) {
	shell, err := c.lab.shell(gateProvider(c.Connection)+fmt.Sprintf(`
resource "readiness_kube_object" "wait" {
  count       = %d
  api_version = %q
  kind        = %q
  namespace   = %q
  name        = "object-${count.index}"
}`, count, o.apiVersion, o.name, o.namespace), "readiness")
	if err != nil {
		return 0, err
	}
	built, err := tools.Readiness()
	if err != nil {
		return 0, err
	}
	shell.Env["TF_LOG_SDK"] = "off" // As it is in a provider that the CLI starts.
	provider, err := c.lab.attach(shell, built, "-debug")
	if err != nil {
		return 0, err
	}
	_, err = c.lab.timed(shell, applyArgs...)
	return provider.stop(), err
}

const slotsTimeout = 10 * time.Second

// slotsConfig has ten gates on config maps that Terraform can start only after a slow step.
const slotsConfig = `
resource "time_sleep" "earlier_work" { create_duration = "1s" }
resource "kubernetes_config_map_v1" "object" {
  count = 10
  metadata {
    namespace = %[1]q
    name      = "object-${count.index}"
  }
  depends_on = [time_sleep.earlier_work]
}
resource "readiness_kube_object" "wait" {
  count       = 10
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = %[1]q
  name        = "object-${count.index}"
  depends_on  = [%[2]s]
  timeouts { create = "%[3]v" }
}`

func slots(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("an apply in which ten gates, with a timeout of %v, wait for objects that it has yet to start", slotsTimeout),
		Target:  "the apply stalls, and either fix lets it pass",
		Met:     true,
	}
	c, err := l.cluster()
	if err != nil {
		return row, err
	}
	for _, variant := range []struct {
		label, dependsOn string
		parallelism      int
		want             outcome
	}{
		{"nothing orders the gates", "", 10, failed},
		{"the gates depend on the objects", "kubernetes_config_map_v1.object", 10, survived},
		{"-parallelism=11", "", 11, survived},
	} {
		namespace, err := c.namespace()
		if err != nil {
			return row, err
		}
		shell, err := l.shell(gateProvider(c.Connection)+kubernetesProvider(c.Connection)+
			fmt.Sprintf(slotsConfig, namespace, variant.dependsOn, slotsTimeout), "readiness", "kubernetes", "time")
		if err != nil {
			return row, err
		}
		began := time.Now()
		r, err := l.apply(shell, fmt.Sprint("-parallelism=", variant.parallelism))
		if err != nil {
			return row, err
		}
		result := r.outcome()
		took, gaveUp := time.Since(began), progressLines(shell, "gave up")
		row.Add(variant.label, fmt.Sprintf("%d passed and %d timed out, in %s", progressLines(shell, "passed"), gaveUp, report.Duration(took)), "")
		row.Met = row.Met && result == variant.want && (gaveUp > 0) == (result == failed)
	}
	return row, nil
}
