package status_test

import (
	"errors"
	"slices"
	"testing"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	kustomization = "kustomize.toolkit.fluxcd.io/v1 Kustomization"
	helmRelease   = "helm.toolkit.fluxcd.io/v2 HelmRelease"
	named         = `metadata: {namespace: shop, name: app, generation: 2}, `
	fromGit       = `spec: {sourceRef: {kind: GitRepository, name: app}}, `
)

// evaluate reads what the rule asks for from others, as a gate does from a cluster.
func evaluate(t *testing.T, rule status.UserRule, content map[string]any, others ...map[string]any) wait.Verdict {
	t.Helper()
	facts := status.Facts{Related: map[status.Reference]status.Reading{}}
	for {
		verdict, needs := rule.Evaluate(t.Context(), content, facts)
		at := slices.IndexFunc(needs, func(ref status.Reference) bool { _, read := facts.Related[ref]; return !read })
		if at < 0 {
			return verdict
		}
		waittest.Want(t, verdict, pending, "waiting to read")
		var reading status.Reading
		for _, other := range others {
			metadata, _ := other["metadata"].(map[string]any)
			if ref := needs[at]; other["kind"] == ref.Kind && (ref.Name == "" || metadata["name"] == ref.Name) && (ref.Namespace == "" || metadata["namespace"] == ref.Namespace) {
				reading.Objects = append(reading.Objects, other)
			}
		}
		facts.Related[needs[at]] = reading
	}
}

func fluxSource(t *testing.T, kind, revision, spec, fields string) map[string]any {
	t.Helper()
	return object(t, "source.toolkit.fluxcd.io/v1 "+kind, named+spec+`status: {artifact: {revision: "`+revision+`"}, `+fields+`}`)
}

func TestFluxFollowsItsSource(t *testing.T) {
	current := `observedGeneration: 2, ` + with("Ready=True")
	git := func(revision, fields string) map[string]any {
		return fluxSource(t, "GitRepository", revision, "", fields)
	}
	chart := func(version string) map[string]any {
		return fluxSource(t, "HelmChart", version, fromGit, `observedSourceArtifactRevision: v1, `+current)
	}
	applied := `status: {lastAppliedRevision: v1, lastAttemptedRevision: v2, ` + current + `}`
	stalled := `status: {lastAppliedRevision: v1, lastAttemptedRevision: v2, ` + with("Ready=False", "Stalled=True") + `}`
	released := `status: {helmChart: shop/app, lastAttemptedRevision: 1.0.0, ` + current + `}`
	fromOCI := `spec: {chartRef: {kind: OCIRepository, name: app}}, status: {lastAttemptedRevision: 1.0.0+a, lastAttemptedRevisionDigest: "sha256:a", ` + current + `}`
	type objects = []map[string]any
	for name, test := range map[string]struct {
		kind, fields string
		others       objects
		state        wait.State
		reason       string
	}{
		"applied":            {kustomization, fromGit + applied, objects{git("v1", current)}, ready, ""},
		"new revision":       {kustomization, fromGit + applied, objects{git("v2", current)}, pending, "about revision v1, and its source, GitRepository shop/app, is at v2"},
		"new tag, unfetched": {kustomization, fromGit + applied, objects{git("v1", `observedGeneration: 1, `+with("Ready=True"))}, pending, "shop/app: status describes generation 1"},
		"stalled source":     {kustomization, fromGit + applied, objects{git("v1", with("Ready=False", "Stalled=True:InvalidURL"))}, pending, "InvalidURL"},
		"suspended source":   {kustomization, fromGit + applied, objects{fluxSource(t, "GitRepository", "v1", `spec: {suspend: true}, `, `observedGeneration: 1`)}, ready, ""},
		"suspended":          {kustomization, `spec: {suspend: true, sourceRef: {kind: GitRepository, name: app}}, ` + applied, objects{git("v2", current)}, pending, "it is suspended"},
		"other namespace":    {kustomization, `spec: {sourceRef: {kind: GitRepository, namespace: flux, name: app}}, ` + applied, objects{git("v1", current)}, pending, "flux/app, does not exist"},
		"failure":            {kustomization, fromGit + stalled, objects{git("v2", current)}, failed, "Stalled"},
		"old failure":        {kustomization, fromGit + stalled, objects{git("v3", current)}, pending, "is at v3"},
		"released":           {helmRelease, released, objects{chart("1.0.0"), git("v1", current)}, ready, ""},
		"new chart":          {helmRelease, released, objects{chart("1.1.0"), git("v1", current)}, pending, "is at 1.1.0"},
		"chart is behind":    {helmRelease, released, objects{chart("1.0.0"), git("v2", current)}, pending, "HelmChart shop/app: its status is about revision v1"},
		"same digest":        {helmRelease, fromOCI, objects{fluxSource(t, "OCIRepository", "1.0.0@sha256:a", "", current)}, ready, ""},
		"tag was moved":      {helmRelease, fromOCI, objects{fluxSource(t, "OCIRepository", "1.0.0@sha256:b", "", current)}, pending, "is at sha256:b"},
	} {
		wantVerdict(t, name, evaluate(t, status.UserRule{}, object(t, test.kind, named+test.fields), test.others...), test.state, test.reason)
	}

	behind := object(t, kustomization, named+fromGit+applied)
	waittest.Want(t, evaluate(t, status.UserRule{Conditions: map[string]string{"ready": "true"}}, behind, git("v2", current)), pending, "is at v2")
	waittest.Want(t, evaluate(t, readyWhen(t, "true"), behind, git("v2", current)), ready)
}

func TestAnObjectThatCannotBeRead(t *testing.T) {
	content := object(t, kustomization, named+fromGit+only("Ready=True"))
	source := status.Reference{Group: "source.toolkit.fluxcd.io", Kind: "GitRepository", Namespace: "shop", Name: "app"}
	judge := func(reading status.Reading) wait.Verdict {
		verdict, needs := status.UserRule{}.Evaluate(t.Context(), content, status.Facts{Related: map[status.Reference]status.Reading{source: reading}})
		if !slices.Equal(needs, []status.Reference{source}) {
			t.Errorf("it needs %v", needs)
		}
		return verdict
	}
	waittest.Want(t, judge(status.Reading{Forbidden: true}), ready, "Permission to read GitRepository shop/app is missing")
	waittest.Want(t, judge(status.Reading{Err: errors.New("connection reset")}), pending, "could not read GitRepository shop/app: connection reset")
}

func TestAClusterExternalSecretIsAsReadyAsItsChildren(t *testing.T) {
	const spec = `{refreshInterval: 1h, data: [{remoteRef: {key: new, version: ""}}]}`
	const copied = `{refreshInterval: 1h0m0s, data: [{remoteRef: {key: new, decodingStrategy: None}}]}`
	for kind, fields := range map[string]string{
		"ExternalSecret": `metadata: {name: db}, spec: {externalSecretSpec: ` + spec + `}, `,
		"PushSecret":     `metadata: {name: all}, spec: {pushSecretName: db, pushSecretSpec: ` + spec + `}, `,
	} {
		parent := object(t, "external-secrets.io/v1 Cluster"+kind, fields+isReady+`provisionedNamespaces: [a, b]}`)
		child := func(namespace, spec, status string) map[string]any {
			return object(t, "external-secrets.io/v1 "+kind, `metadata: {name: db, generation: 2, namespace: `+namespace+`}, spec: `+spec+`, `+status)
		}
		synced := isReady + `syncedResourceVersion: 2-f}`
		first := child("a", copied, synced)
		judge := func(second map[string]any) wait.Verdict { return evaluate(t, status.UserRule{}, parent, first, second) }
		waittest.Want(t, judge(child("b", copied, synced)), ready)
		waittest.Want(t, judge(child("c", copied, synced)), pending, kind+" b/db does not exist yet")
		waittest.Want(t, judge(child("b", copied, only("Ready=False:SecretSyncedError"))), pending, "b/db: Ready is False")
		waittest.Want(t, judge(child("b", copied, isReady+`syncedResourceVersion: 1-f}`)), pending, "generation 1")
		waittest.Want(t, judge(child("b", `{refreshInterval: 1h0m0s, data: [{remoteRef: {key: old}}]}`, synced)), pending, "new spec")
	}
}

func TestADaemonSetThatWantsNoPod(t *testing.T) {
	const (
		notReady  = `{key: node.kubernetes.io/not-ready, effect: NoSchedule}`
		dedicated = `{key: gpu, value: "yes", effect: NoSchedule}`
		noNode    = "DaemonSet shop/app runs no Pod"
	)
	affinity := func(term string) string {
		return `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}, {` + term + `}]}}}`
	}
	for _, test := range []struct {
		pod, taints string
		state       wait.State
		phrase      string
	}{
		{``, notReady, pending, "node one still has the taint node.kubernetes.io/not-ready"},
		{``, `{key: node.cloudprovider.kubernetes.io/uninitialized, effect: NoSchedule}`, pending, "uninitialized"},
		{``, `{key: node.cilium.io/agent-not-ready, effect: NoExecute}`, pending, "agent-not-ready"},
		{``, notReady + `, {key: node.kubernetes.io/unschedulable, effect: NoSchedule}`, pending, "not-ready"},
		{``, ``, pending, "has not counted node one"},
		{``, notReady + `, ` + dedicated, ready, noNode},
		{`tolerations: [{key: gpu, value: "yes"}]`, notReady + `, ` + dedicated, pending, "not-ready"},
		{`tolerations: [{key: gpu, value: "no"}]`, notReady + `, ` + dedicated, ready, noNode},
		{`tolerations: [{operator: Exists, effect: NoExecute}]`, dedicated, ready, noNode},
		{`nodeSelector: {os: linux}`, notReady, pending, "not-ready"},
		{`nodeSelector: {os: windows}`, notReady, ready, noNode},
		{affinity(`matchExpressions: [{key: os, operator: In, values: [linux]}, {key: cores, operator: Gt, values: ["2"]}]`), notReady, pending, "not-ready"},
		{affinity(`matchExpressions: [{key: os, operator: NotIn, values: [linux]}]`), notReady, ready, noNode},
		{affinity(`matchExpressions: [{key: gpu, operator: Exists}]`), notReady, ready, noNode},
		{affinity(`matchFields: [{key: metadata.name, operator: In, values: [two]}]`), notReady, ready, noNode},
	} {
		t.Run(test.pod+test.taints, func(t *testing.T) {
			daemonSet := object(t, "apps/v1 DaemonSet", named+`spec: {template: {spec: {`+test.pod+`}}}, status: {observedGeneration: 2}`)
			node := object(t, "v1 Node", `metadata: {name: one, labels: {os: linux, cores: "4"}}, spec: {taints: [`+test.taints+`]}`)
			waittest.Want(t, evaluate(t, status.UserRule{}, daemonSet, node), test.state, test.phrase)
		})
	}
	running := object(t, "apps/v1 DaemonSet", `status: {observedGeneration: 1, desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1}`)
	if verdict, needs := (status.UserRule{}).Evaluate(t.Context(), running, status.Facts{}); verdict.State != ready || len(needs) > 0 {
		t.Errorf("one with Pods is %+v and needs %v", verdict, needs)
	}
}
