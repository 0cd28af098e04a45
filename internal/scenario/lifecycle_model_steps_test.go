//go:build acceptance

package scenario

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// maxSteps is the longest sequence of the model test.
const maxSteps = 8

// stackShape is what stays the same throughout a sequence.
type stackShape struct {
	// sql chooses a gate whose refresh checks, and can tell a re-created target. The other, readiness_http, has no refresh.
	sql bool
	// triggerByName makes the gate's trigger one that is unknown while the target is replaced and then turns out the
	// same, as the id of a helm_release does. Otherwise each new target has another.
	triggerByName       bool
	createBeforeDestroy bool
	// writeOnly gives readiness_http an argument that must stay out of state.
	writeOnly bool
}

// edit is what a step changes before its run.
type edit string

const (
	editNothing   edit = "change nothing"
	editTarget    edit = "rename the target"
	editTrigger   edit = "change a trigger"
	editRelease   edit = "re-create the target"
	editOutside   edit = "re-create the target elsewhere"
	editRevert    edit = "revert"
	editDependent edit = "add a dependent"
	editWarn      edit = "switch on_timeout"
)

// runKind is how a step runs the CLI.
type runKind string

const (
	runPlain        runKind = "apply"
	runFailBefore   runKind = "fail a resource before the gate"
	runFailAfter    runKind = "fail a resource after the gate"
	runInterrupt    runKind = "interrupt the wait"
	runSkip         runKind = "skip"
	runTargetOnly   runKind = "-target the target"
	runGateOnly     runKind = "-target the gate"
	runSaved        runKind = "saved plan"
	runSkipForPlan  runKind = "saved plan, skip in the plan"
	runSkipForApply runKind = "saved plan, skip in the apply"
)

// step is one change and one run. The target is up or down throughout the run.
type step struct {
	edit edit
	down bool
	run  runKind
}

type sequence struct {
	shape stackShape
	steps []step
}

// drawSequence returns the same sequence for the same seed and number.
func drawSequence(seed, number uint64) sequence {
	random := rand.New(rand.NewPCG(seed, number))
	edits := []edit{editNothing, editNothing, editTarget, editTrigger, editRelease, editRelease, editOutside, editRevert, editDependent, editWarn}
	runs := []runKind{
		runPlain, runPlain, runPlain, runFailBefore, runFailAfter, runInterrupt, runSkip, runSkip,
		runTargetOnly, runGateOnly, runSaved, runSkipForPlan, runSkipForApply,
	}
	// The shapes take turns, so that a short run has them all.
	s := sequence{shape: stackShape{createBeforeDestroy: number&1 != 0, triggerByName: number&2 == 0, sql: number&4 != 0}}
	s.shape.writeOnly = !s.shape.sql && number&8 != 0
	if random.IntN(4) > 0 {
		s.steps = []step{{edit: editNothing, run: runPlain}}
	}
	for length := 2 + random.IntN(maxSteps-1); len(s.steps) < length; {
		s.steps = append(s.steps, step{edit: edits[random.IntN(len(edits))], down: random.IntN(5) < 2, run: runs[random.IntN(len(runs))]})
	}
	return s
}

func (s sequence) String() string {
	lines := []string{fmt.Sprintf("%+v", s.shape)}
	for i, step := range s.steps {
		health := "up"
		if step.down {
			health = "down"
		}
		lines = append(lines, fmt.Sprintf("%d. %s; the target is %s; %s", i+1, step.edit, health, step.run))
	}
	return strings.Join(lines, "\n")
}
