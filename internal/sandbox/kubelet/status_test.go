package kubelet

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// describe gives the phase, the Ready condition, and the first container's state and restarts.
func describe(status podStatus) string {
	c := status.ContainerStatuses[0]
	state := "running"
	if c.State.Waiting != nil {
		state = c.State.Waiting.Reason
	} else if c.State.Terminated != nil {
		state = fmt.Sprint("exit-", c.State.Terminated.ExitCode)
	}
	return fmt.Sprint(status.Phase, " ", status.condition("Ready").Status, " ", state, " ", c.RestartCount)
}

func TestAPodsStatusFollowsItsImage(t *testing.T) {
	for _, test := range []struct {
		spec    string
		seconds int
		want    string
	}{
		{`restartPolicy: Always, containers: [{image: nginx}]`, 600, "Running True running 0"},
		{`restartPolicy: Never, containers: [{image: nginx}]`, 1, "Succeeded False exit-0 0"},
		{`restartPolicy: Always, containers: [{image: slow}]`, 9, "Pending False ContainerCreating 0"},
		{`restartPolicy: Always, containers: [{image: slow}]`, 10, "Running True running 0"},
		{`restartPolicy: Always, containers: [{image: "web::1"}]`, 0, "Pending False InvalidImageName 0"},
		{`restartPolicy: Always, containers: [{image: "web:not-found"}]`, 0, "Pending False ErrImagePull 0"},
		{`restartPolicy: Always, containers: [{image: "web:not-found"}]`, 60, "Pending False ImagePullBackOff 0"},
		{`restartPolicy: Always, containers: [{image: crashing}]`, 1, "Running True running 0"},
		{`restartPolicy: Always, containers: [{image: crashing, readinessProbe: {}}]`, 1, "Running False running 0"},
		{`restartPolicy: Always, containers: [{image: crashing}]`, 3, "Running True running 1"},
		{`restartPolicy: Always, containers: [{image: crashing}]`, 13, "Running False CrashLoopBackOff 1"},
		{`restartPolicy: Always, containers: [{image: crashing}]`, 15, "Running True running 2"},
		{`restartPolicy: Never, containers: [{image: crashing}]`, 60, "Failed False exit-1 0"},
		{`restartPolicy: Always, containers: [{image: web}], readinessGates: [{conditionType: neg}]`, 60, "Running False running 0"},
		{`restartPolicy: Always, containers: [{image: web}], initContainers: [{image: web}]`, 0, "Pending False PodInitializing 0"},
		{`restartPolicy: Always, containers: [{image: web}], initContainers: [{image: web}]`, 1, "Running True running 0"},
		{`restartPolicy: Always, containers: [{image: web}], initContainers: [{image: web, restartPolicy: Always}]`, 0, "Running True running 0"},
		{`restartPolicy: Never, containers: [{image: web}], initContainers: [{image: crashing}]`, 60, "Failed False PodInitializing 0"},
	} {
		start := time.Now()
		p := admittedPod{configuredAt: start}
		spec, err := yaml.ToJSON([]byte("---\n{" + test.spec + "}"))
		if err == nil {
			err = json.Unmarshal(spec, &p.Spec)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(p.statusAt(start.Add(time.Duration(test.seconds) * time.Second))); got != test.want {
			t.Errorf("%s after %d s: got %q, want %q", test.spec, test.seconds, got, test.want)
		}
	}
}
