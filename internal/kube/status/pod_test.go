package status

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func podWith(t *testing.T, spec, status string) map[string]any {
	t.Helper()
	var content map[string]any
	text := fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-1}, spec: {%s}, status: {phase: Running, %s}}", spec, status)
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestAPodSaysWhyItIsNotReady(t *testing.T) {
	for name, tc := range map[string]struct {
		spec, status string
		needsFix     bool
		want         []string
	}{
		"bad image": {"", `containerStatuses: [{name: main, state: {waiting: {reason: ErrImagePull, message: not found}}}]`, true,
			[]string{"ErrImagePull: not found", "image's name and tag"}},
		"missing Secret": {"", `containerStatuses: [{name: main, state: {waiting: {reason: CreateContainerConfigError, message: secret "db" not found}}}]`, true,
			[]string{`secret "db" not found`, "Create the Secret"}},
		"crash loop": {"", `containerStatuses: [{name: main, state: {waiting: {reason: CrashLoopBackOff, message: back-off 20s}}, lastState: {terminated: {exitCode: 3, message: hunter2}}}]`, true,
			[]string{"CrashLoopBackOff", "exit code 3", "`kubectl logs -n shop web-1 -c main --previous`", "!hunter2", "!20s"}},
		"init container": {"", `initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 137, reason: OOMKilled}}}], containerStatuses: [{name: main, state: {waiting: {reason: PodInitializing}}}]`, true,
			[]string{"`kubectl logs -n shop web-1 -c setup`", "memory limit"}},
		"specific first": {"", `containerStatuses: [{name: a, state: {running: {}}}, {name: b, state: {waiting: {reason: InvalidImageName}}}]`, true,
			[]string{"container b", "!container a"}},
		"readiness gate": {"readinessGates: [{conditionType: example.com/lb}]", `containerStatuses: [{name: main, ready: true}]`, false,
			[]string{"readiness gate example.com/lb is not met"}},
		"starting": {"", `containerStatuses: [{name: main, state: {running: {}}}]`, false, []string{"running but not ready"}},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := Judge(podWith(t, tc.spec, tc.status), SchemaUnknown)
			waittest.Want(t, verdict, wait.Pending, tc.want...)
			if verdict.Has(wait.NeedsFix) != tc.needsFix {
				t.Errorf("NeedsFix is not %t", tc.needsFix)
			}
		})
	}
}

func TestContainersMustHaveRunLongEnough(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	ago := func(seconds int) string { return now.Add(-time.Duration(seconds) * time.Second).Format(time.RFC3339) }
	running := func(list string, age, previous int) string {
		last := ""
		if previous >= 0 {
			last = fmt.Sprintf("lastState: {terminated: {exitCode: 1, startedAt: %q, finishedAt: %q}}", ago(age+previous), ago(age))
		}
		return fmt.Sprintf("%s: [{name: main, ready: true, state: {running: {startedAt: %q}}, %s}]", list, ago(age), last)
	}
	const (
		plain, probed = "containers: [{name: main}]", "containers: [{name: main, readinessProbe: {}}]"
		main, init    = "containerStatuses", "initContainerStatuses"
	)
	for name, tc := range map[string]struct {
		spec, status string
		checkNew     bool
		secondsLeft  int
	}{
		"new, no probe":           {plain, running(main, 2, -1), true, 3},
		"old enough":              {plain, running(main, 5, -1), true, 0},
		"new, with a probe":       {probed, running(main, 0, -1), true, 0},
		"new, in a stable window": {plain, running(main, 0, -1), false, 0},
		"restarted":               {probed, running(main, 6, 10), false, 16},
		"outlived its last run":   {probed, running(main, 22, 10), true, 0},
		"restarted after a day":   {probed, running(main, 20, 86400), true, 100},
		"could not start before":  {probed, running(main, 1, int(now.Unix())-1), true, 1},
		"sidecar":                 {"initContainers: [{name: main, restartPolicy: Always}]", running(init, 1, 2), false, 5},
		"init container":          {"initContainers: [{name: main}]", running(init, 1, 2), true, 0},
		"just crashed":            {probed, main + ": [{name: main, state: {terminated: {exitCode: 1}}}]", false, 5},
	} {
		verdict := RunTimeRule{CheckNew: tc.checkNew, Now: now}.Judge(podWith(t, tc.spec, tc.status))
		if verdict.Pacing.RecheckAfter != time.Duration(tc.secondsLeft)*time.Second || (verdict.State == wait.Ready) != (tc.secondsLeft == 0) {
			t.Errorf("%s: got %+v, want %d seconds left", name, verdict, tc.secondsLeft)
		}
	}
}

func TestTheCauseComesBeforeItsEffects(t *testing.T) {
	const sidecar = `restartPolicy: Never, initContainers: [{name: proxy, restartPolicy: Always}, {name: setup}]`
	ended := func(name string, code, second int) string {
		return fmt.Sprintf(`{name: %s, state: {terminated: {exitCode: %d, finishedAt: "2030-01-01T00:00:0%dZ"}}}`, name, code, second)
	}
	const waiting = `containerStatuses: [{name: main, state: {waiting: {reason: PodInitializing}}}]`
	stopped := `initContainerStatuses: [` + ended("proxy", 143, 1)
	for name, test := range map[string]struct{ spec, status, key string }{
		"main, then its sidecar": {sidecar, stopped + `], containerStatuses: [` + ended("main", 3, 1) + `]`, "main exit 3"},
		"an init container":      {sidecar, stopped + `, ` + ended("setup", 2, 1) + `], ` + waiting, "setup exit 2"},
		"only the sidecar":       {sidecar, stopped + `], ` + waiting, "proxy exit 143"},
		"the first to end":       {"", `containerStatuses: [` + ended("agent", 1, 5) + `, ` + ended("main", 3, 1) + `]`, "main exit 3"},
		"an eviction":            {"", `reason: Evicted, containerStatuses: [` + ended("main", 137, 1) + `]`, "Evicted"},
	} {
		if problems := PodProblems(podWith(t, test.spec, test.status)); len(problems) == 0 || problems[0].Key != test.key {
			t.Errorf("%s: got %+v, want %q first", name, problems, test.key)
		}
	}
}
