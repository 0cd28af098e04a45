package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
)

// waiter is a way to have Terraform wait for an object. Each is one resource, so all are timed by
// the same event: the CLI reports that resource complete.
type waiter struct {
	name      string
	providers []string
	// creates says that it can wait only for an object that it makes itself.
	creates bool
	config  func(controlplane.Connection, task) string
}

// task is what to wait for. It tells the peers what will happen, so that each can use its best option.
type task struct {
	objects
	// rollout says to wait for a Deployment's rollout, in place of a condition.
	rollout bool
	// late says that neither the CRD nor the object exists yet.
	late bool
}

var (
	gateWaiter     = waiter{name: "the gate", providers: []string{"readiness"}, config: gateConfig}
	kubectlWaiter  = waiter{name: "kubectl", config: kubectlConfig}
	alekcWaiter    = waiter{name: "alekc/kubectl", providers: []string{"kubectl"}, creates: true, config: alekcConfig}
	manifestWaiter = waiter{name: "`kubernetes_manifest`", providers: []string{"kubernetes"}, creates: true, config: manifestConfig}

	// waiters has the gate first.
	waiters = []waiter{gateWaiter, kubectlWaiter, alekcWaiter, manifestWaiter}
)

func gateProvider(connection controlplane.Connection) string {
	return `provider "readiness" {` + connection.Block() + "}\n"
}

func kubernetesProvider(connection controlplane.Connection) string {
	return `provider "kubernetes" {` + connection.Arguments() + "}\n"
}

// gateConfig is the same for every task.
func gateConfig(connection controlplane.Connection, t task) string {
	return gateProvider(connection) + fmt.Sprintf(`
resource "readiness_kube_object" "wait" {
  count       = %d
  api_version = %q
  kind        = %q
  namespace   = %q
  name        = "object-${count.index}"
}`, t.count, t.apiVersion, t.name, t.namespace)
}

func kubectlConfig(_ controlplane.Connection, t task) string {
	object := fmt.Sprintf("--namespace=%s %s/object-${count.index}", t.namespace, t.resource)
	commands := []string{"wait --for=condition=" + t.condition + " " + object}
	if t.rollout {
		commands = []string{"rollout status " + object}
	}
	if t.late {
		commands = slices.Insert(commands, 0,
			"wait --for=create crd/"+t.resource, "wait --for=condition=Established crd/"+t.resource, "wait --for=create "+object)
	}
	for i, command := range commands {
		commands[i] = `"$KUBECTL" ` + command + " --timeout=10m"
	}
	return fmt.Sprintf(`
resource "terraform_data" "wait" {
  count = %d
  provisioner "local-exec" { command = %q }
}`, t.count, strings.Join(commands, " && "))
}

func alekcConfig(connection controlplane.Connection, t task) string {
	wait := fmt.Sprintf("wait_for {\ncondition {\ntype = %q\nstatus = \"True\"\n}\n}", t.condition)
	if t.rollout {
		wait = ""
	}
	return fmt.Sprintf(`
provider "kubectl" {%s
  load_config_file  = false
  apply_retry_count = 15
}
resource "kubectl_manifest" "wait" {
  count            = %d
  yaml_body        = %q
  wait_for_rollout = %t
  %s
}`, connection.Arguments(), t.count, t.yaml("${count.index}"), t.rollout, wait)
}

func manifestConfig(connection controlplane.Connection, t task) string {
	wait := fmt.Sprintf("condition {\ntype = %q\nstatus = \"True\"\n}", t.condition)
	if t.rollout {
		wait = "rollout = true"
	}
	computed := ""
	if t.name == "Job" {
		computed = `computed_fields = ["spec.template.metadata.labels"]`
	}
	return kubernetesProvider(connection) + fmt.Sprintf(`
resource "kubernetes_manifest" "wait" {
  count    = %d
  manifest = yamldecode(%q)
  %s
  field_manager { force_conflicts = true }
  wait {
    %s
  }
}`, t.count, t.yaml("${count.index}"), computed, wait)
}

// attempt is one waiter working on one task. It acts as a user that is named after the task's namespace.
type attempt struct {
	waiter  waiter
	task    task
	cluster *cluster
	// shell and run are nil until begin.
	shell *cli.Shell
	*run
}

// attempt gives a waiter a namespace and, unless they come later, the objects for a task.
func (c *cluster) attempt(w waiter, t task) (_ *attempt, err error) {
	if t.objects, err = c.place(t.kind, t.count); err == nil && !w.creates && !t.late {
		err = c.create(t.objects)
	}
	return &attempt{waiter: w, task: t, cluster: c}, err
}

// begin starts the apply, which waits for one object at a time.
func (a *attempt) begin() error {
	l, connection := a.cluster.lab, a.cluster.user(a.task.namespace)
	shell, err := l.shellOn(connection, a.waiter.config(connection, a.task), a.waiter.providers...)
	if err != nil {
		return err
	}
	if shell.Env["KUBECTL"], err = tools.Kubectl.Path(l.ctx); err != nil {
		return err
	}
	a.shell = shell
	a.run, err = l.apply(shell, "-parallelism=1")
	return err
}

// awaitWaiting returns once the audit log shows that the nth wait, counting from 0, has read or is
// watching an object that exists. It returns that object's index.
func (a *attempt) awaitWaiting(n int) (int, error) {
	event, err := a.awaitEvent(started, n)
	if err != nil {
		return 0, err
	}
	index, err := indexOf(event)
	if err != nil {
		return 0, err
	}
	return index, a.await("the wait began", func() bool {
		requests, _ := a.cluster.requests(a.task.namespace, event.Time)
		if _, err := a.cluster.Client.Get(a.lab.ctx, a.task.ref(index)); err != nil {
			return false
		}
		return slices.ContainsFunc(requests, func(r controlplane.AuditEvent) bool {
			return (r.Verb == "get" || r.Verb == "watch") && strings.Contains(r.RequestURI, a.task.ref(index).Name)
		})
	})
}

// settleTime lets a waiter that has made its first read finish starting its watch.
const settleTime = 300 * time.Millisecond

// waiting returns an attempt whose first wait has begun.
func (c *cluster) waiting(w waiter, t task) (*attempt, error) {
	a, err := c.attempt(w, t)
	if err != nil {
		return nil, err
	}
	if err := a.begin(); err != nil {
		return nil, err
	}
	_, err = a.awaitWaiting(0)
	c.lab.sleep(settleTime)
	return a, err
}

// one is the task of waiting for the condition of a single object.
func one(k kind) task { return task{objects: objects{kind: k, count: 1}} }
