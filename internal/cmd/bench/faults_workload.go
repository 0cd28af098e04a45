package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/sandbox/controlplane"
)

// crashLoopLength covers three runs of a crashing container.
const crashLoopLength = 20 * time.Second

func deploymentOf(image string) task {
	k := deployments
	k.spec = strings.NewReplacer("image: web", "image: "+image, "replicas: 1", "replicas: 1, progressDeadlineSeconds: 600").Replace(k.spec)
	t := one(k)
	t.rollout = true
	return t
}

// withApply gives a waiter that cannot write its object a resource that does, just before the wait.
func withApply(w waiter) waiter {
	if w.creates {
		return w
	}
	waitConfig := w.config
	w.creates, w.providers = true, append(slices.Clone(w.providers), "kubectl")
	w.config = func(connection controlplane.Connection, t task) string {
		const after = "\ndepends_on = [kubectl_manifest.object]\nlifecycle { replace_triggered_by = [kubectl_manifest.object] }"
		return strings.Replace(waitConfig(connection, t), `"wait" {`, `"wait" {`+after, 1) + fmt.Sprintf(`
provider "kubectl" {%s
  load_config_file = false
}
resource "kubectl_manifest" "object" {
  yaml_body        = %q
  wait_for_rollout = false
}`, connection.Arguments(), t.yaml("0"))
	}
	return w
}

// rollback breaks a Deployment until it passes its progress deadline, and has an apply revert that.
// The waiter races the controller, which reports the old failure for a moment longer.
func rollback(c *cluster) ([]outcome, error) {
	return forEach(waiters, func(w waiter) (outcome, error) {
		a, err := c.attempt(withApply(w), deploymentOf("healthy"))
		if err != nil {
			return "", err
		}
		if err := a.begin(); err != nil {
			return "", err
		}
		if err := a.succeed(); err != nil {
			return "", err
		}
		const broken = `{spec: {progressDeadlineSeconds: 2, template: {spec: {containers: [{name: web, image: not-found}]}}}}`
		if err := c.Client.Patch(c.lab.ctx, a.task.ref(0), broken); err != nil {
			return "", err
		}
		for stalled := false; !stalled; c.lab.sleep(200 * time.Millisecond) {
			deployment, err := c.Client.Get(c.lab.ctx, a.task.ref(0))
			if err != nil {
				return "", err
			}
			stalled = strings.Contains(fmt.Sprint(deployment.Object["status"]), "ProgressDeadlineExceeded")
		}
		if err := a.applyAgain(); err != nil {
			return "", err
		}
		result := a.outcome()
		if len(a.events(started)) == 0 {
			return "", a.failure(w.name + " did not revert the Deployment")
		}
		return result, nil
	})
}

// applyAgain adds an annotation to the object and applies. Without a change to its annotations,
// kubernetes_manifest fails on the revision that the controller writes there, whatever it waits for.
func (a *attempt) applyAgain() error {
	config, err := os.ReadFile(filepath.Join(a.shell.Dir, "main.tf"))
	if err != nil {
		return err
	}
	annotated := strings.ReplaceAll(string(config), "metadata: {name:", "metadata: {annotations: {release: next}, name:")
	if err := a.shell.WriteFile("main.tf", annotated); err != nil {
		return err
	}
	a.run, err = a.lab.apply(a.shell)
	return err
}

// crashLoop is survived by not passing. The container has no readiness probe.
func crashLoop(c *cluster) ([]outcome, error) {
	return forEach(waiters, func(w waiter) (outcome, error) {
		a, err := c.attempt(withApply(w), deploymentOf("crashing"))
		if err != nil {
			return "", err
		}
		if err := a.begin(); err != nil {
			return "", err
		}
		if _, err := a.awaitEvent(started, 0); err != nil {
			return "", err
		}
		switch {
		case !a.endsWithin(crashLoopLength):
			return survived, nil
		case a.Outcome().ExitCode == 0:
			return passedEarly, nil
		default:
			return "", a.failure(w.name + " failed in a crash loop")
		}
	})
}

// selfDeletingJobs cannot start until their Secret exists.
var selfDeletingJobs = kind{
	apiVersion: "batch/v1", name: "Job", resource: "jobs.batch", condition: "Complete",
	spec: `{ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never,
    containers: [{name: job, image: healthy, envFrom: [{secretRef: {name: start}}]}]}}}`,
}

func selfDeletingJob(c *cluster) ([]outcome, error) {
	return forEach(waiters, func(w waiter) (outcome, error) {
		a, err := c.waiting(w, one(selfDeletingJobs))
		if err != nil {
			return "", err
		}
		if err := c.put(a.task.namespace, "{apiVersion: v1, kind: Secret, metadata: {name: start}}"); err != nil {
			return "", err
		}
		return a.outcome(), nil
	})
}
