//go:build acceptance

package objects

import (
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/tools"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	openSchema  = "x-kubernetes-preserve-unknown-fields: true"
	keyedSchema = openSchema + `, properties: {status: {type: object, ` + openSchema + `, properties: {conditions: {type: array,
    x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type], items: {type: object, required: [type], ` + openSchema + `, properties: {type: {type: string}}}}}}}`
)

func TestOnlyTheWriterOfTheVerdictsFieldsRenewsAStatus(t *testing.T) {
	t.Parallel()
	const ready = `{"type": "Ready", "status": "True"}`
	for name, test := range map[string]struct{ schema, backup string }{
		"another field":     {openSchema, `{"lastBackup": "today"}`},
		"another state":     {openSchema, `{"backupState": "Completed"}`},
		"another condition": {keyedSchema, `{"conditions": [` + ready + `, {"type": "BackedUp", "status": "True"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := controlplane.Shared(t)
			kind := kubetest.NewCustomKind(c, "Widget")
			widget := c.Apply(strings.Replace(kind.Definition(kubetest.WithStatus), openSchema, test.schema, 1) + kind.Object("a", "spec: {size: 1}"))[1]
			write := func(manager, status string) {
				c.Run(tools.Kubectl, "patch", "widgets."+kind.Group, "a", "--subresource=status", "--type=merge", "--field-manager="+manager, "-p", `{"status": `+status+`}`)
			}
			write("op", `{"conditions": [`+ready+`]}`)
			time.Sleep(time.Second) // The server records whole seconds.
			c.Patch(widget, "{spec: {size: 2}}")
			write("backup", test.backup)

			w := startWaiting(t, observeObject(t, c.Connection, c.Namespace, kind.String(), "a"), neverPolling)
			w.watches("written before the last change")
			write("op", `{"size": 2}`)
			waittest.Want(t, firstVerdict(t, observeObject(t, c.Connection, c.Namespace, kind.String(), "a")), wait.Ready)
		})
	}
}

// firstVerdict returns the verdict of a wait's first check.
func firstVerdict[T any](t *testing.T, observer *Observer[T]) wait.Verdict {
	return startWaiting(t, observer, neverPolling).sees("")
}

func TestAScaledObjectWaitsForItsCount(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Pool")
	pool := c.Apply(kind.Definition("subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.replicas}}") +
		kind.Object("a", "spec: {size: 2}\nstatus: {replicas: 2, "+readyCondition+"}"))[1]
	for _, size := range []string{"3", "1"} {
		c.Run(tools.Kubectl, "scale", "pools."+kind.Group, "a", "--replicas="+size)
		observer := observeObject(t, c.Connection, c.Namespace, kind.String(), "a")
		waittest.Want(t, kubetest.CheckWith(t, observer.Refresh), wait.Pending, "it was scaled to "+size)
		c.PatchStatus(pool, "{replicas: "+size+"}")
		waittest.Want(t, firstVerdict(t, observer), wait.Ready)
	}
}

func TestAServerSideApplyShowsThatAFieldWasRemoved(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Widget")
	c.Apply(kind.Definition(kubetest.WithStatus))
	apply := func(spec string) {
		c.Run(tools.Kubectl, "apply", "--server-side", "-f", kubetest.WriteFile(t, t.TempDir(), "a.yaml", kind.Object("a", spec)))
	}
	apply("spec: {size: 1, cache: true}")
	c.PatchStatus(c.Ref(kind.Group+"/v1", kind.Kind, "a"), "{"+readyCondition+"}")
	time.Sleep(time.Second) // The server records whole seconds.
	apply("spec: {size: 1}")
	waittest.Want(t, firstVerdict(t, observeObject(t, c.Connection, c.Namespace, kind.String(), "a")), wait.Pending, "last change by kubectl")
}

func TestAMissingPermissionThatHoldsUpAGateIsNamed(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	kind := kubetest.NewCustomKind(c, "Advertisement")
	const claim = `
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
	text := kind.Object("a", "") + claim
	c.Apply(kind.Definition(kubetest.WithStatus) + text)
	limited := kubetest.UserWith(t, c, "{apiGroups: ['', "+kind.Group+"], resources: ['*'], verbs: [get]}")
	wanted, err := ReadManifest(text)
	if err != nil {
		t.Fatal(err)
	}
	observer := Manifest{Objects: wanted, Namespace: c.Namespace}.Observe(kubetest.ClientFor(t, limited))
	for range 2 {
		verdict := kubetest.Eventually(t, observer.Refresh, wait.Pending, "no status yet")
		waittest.Want(t, verdict, wait.Pending, "Grant get on storageclasses", "Grant get on customresourcedefinitions")
	}
	alone := observeObject(t, limited, c.Namespace, "v1/PersistentVolumeClaim", "data")
	waittest.Want(t, kubetest.CheckWith(t, alone.Refresh), wait.Pending, "Grant get on storageclasses")
	allowed := Manifest{Objects: wanted, Namespace: c.Namespace}.Observe(kubetest.ClientFor(t, c.Connection))
	waittest.Want(t, kubetest.CheckWith(t, allowed.Refresh), wait.Pending, "!Grant")
}

func TestAStatefulSetsOldPodHasToBeDeleted(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	set := c.Apply(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: "db:2"}]}}
status: {observedGeneration: 1, replicas: 1, currentRevision: db-a, updateRevision: db-a}`)[0]
	c.Apply(ownedBy(c, set, `
{apiVersion: v1, kind: Pod, metadata: {name: db-0, labels: {app: db, controller-revision-hash: db-a}}, spec: {containers: [{name: main, image: "db:typo"}]},
  status: {phase: Pending, containerStatuses: [{name: main, image: "db:typo", state: {waiting: {reason: ErrImagePull, message: not found}}}]}}`))
	check := func() wait.Verdict {
		return kubetest.CheckWith(t, observeObject(t, c.Connection, c.Namespace, "apps/v1/StatefulSet", "db").Refresh)
	}
	waittest.Want(t, check(), wait.Pending, "Check the image", "!old revision")
	c.PatchStatus(set, "{updateRevision: db-b}")
	waittest.Want(t, check(), wait.Pending, "belongs to an old revision", "kubectl delete pod db-0", "!Check the image")
	c.Patch(set, "{spec: {updateStrategy: {rollingUpdate: {partition: 1}}}}")
	c.PatchStatus(set, "{observedGeneration: 2}")
	waittest.Want(t, check(), wait.Pending, "ErrImagePull", "!old revision")
}
