//go:build acceptance

package scenario

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
)

var (
	modelSequences = flag.Uint64("model-sequences", 16, "how many sequences TestLifecycleModel runs on each CLI")
	modelSeed      = flag.Uint64("model-seed", 1, "the seed of TestLifecycleModel")
)

// TestLifecycleModel runs random sequences of changes, faults and kinds of run. After every step:
//
//  1. No dependent was created or changed unless the gate had passed on the present target, or the run was told
//     to go on without it. The one exception is in model.cannotBeSeen.
//  2. With the target up, an ordinary apply that adds a dependent succeeds, and the next plan is empty.
//  3. A destroy succeeds.
func TestLifecycleModel(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		var (
			tally modelTally
			seed  = *modelSeed
		)
		if c.Name == cli.OpenTofu.Name {
			seed = ^seed // Other sequences cover more.
		}
		t.Cleanup(func() { t.Log(&tally) })
		for number := range *modelSequences {
			t.Run(fmt.Sprint(number), func(t *testing.T) {
				t.Parallel()
				runSequence(t, c, drawSequence(seed, number), &tally)
			})
		}
	})
}

// modelTally counts what a run has covered.
type modelTally struct {
	mu     sync.Mutex
	counts map[string]int
	// checked holds the beginnings of sequences after which rules 2 and 3 have been checked, since many begin alike.
	checked sync.Map
}

func (m *modelTally) add(what string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counts == nil {
		m.counts = map[string]int{}
	}
	m.counts[what]++
}

func (m *modelTally) String() string { return fmt.Sprint(m.counts) }

// pass is what a gate has passed on.
type pass struct{ name, trigger, creation int }

// model is what the test knows without reading the gate's state.
type model struct {
	shape    stackShape
	settings stackSettings
	// earlier holds the settings to revert to.
	earlier []stackSettings
	// passed is nil until the gate passes, and again once the CLI has begun to create another gate.
	passed *pass
	// triggerMoved says that the target has been re-created since then in a way that changes the gate's trigger.
	triggerMoved bool
	// gaveUp says that the present gate has waited, and given up under on_timeout = "warn".
	gaveUp bool
}

// cannotBeSeen reports whether the target has been re-created behind the gate's back: by -target, by a run that stopped
// before the gate, or elsewhere. If the trigger is the same afterwards and the refresh does not check, neither a plan
// nor a refresh can show that. The lifecycle guide gives the cure.
func (m *model) cannotBeSeen(present pass) bool {
	return !m.shape.sql && !m.triggerMoved && m.passed != nil && m.passed.name == present.name && m.passed.trigger == present.trigger
}

// modelRun is one sequence on a real CLI.
type modelRun struct {
	model
	t      *testing.T
	w      *cli.Workspace
	target *modelTarget
	tally  *modelTally
	// providers holds a running provider with and without READINESS_SKIP_WAITS.
	providers map[bool]string
}

func runSequence(t *testing.T, c cli.CLI, s sequence, tally *modelTally) {
	w := c.Workspace(t)
	w.Write(creationsFile, "")
	r := &modelRun{model: model{shape: s.shape}, t: t, w: w, target: newModelTarget(t, w), tally: tally, providers: map[bool]string{}}
	done := sequence{shape: s.shape}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the sequence so far:\n%s", done)
		}
	})
	for _, step := range s.steps {
		done.steps = append(done.steps, step)
		tally.add("steps")
		r.edit(step.edit)
		r.run(step)
		if _, checked := tally.checked.LoadOrStore(done.String(), true); !checked {
			r.onACopy(r.wantRecovery)
			r.onACopy(func() { w.Destroy() })
		}
	}
}

func (r *modelRun) edit(e edit) {
	before := r.settings
	switch e {
	case editTarget:
		r.settings.name++
	case editTrigger:
		r.settings.trigger++
	case editRelease:
		r.settings.release++
	case editDependent:
		r.settings.dependents++
	case editWarn:
		r.settings.warn = !r.settings.warn
	case editOutside:
		r.w.Write(creationsFile, r.w.Read(creationsFile)+"\n")
	case editRevert:
		if last := len(r.earlier) - 1; last >= 0 {
			r.settings = r.earlier[last]
			r.earlier = r.earlier[:last]
		}
		return
	}
	if r.settings != before {
		r.earlier = append(r.earlier, before)
	}
}

// prepare writes the configuration, and chooses the provider for the commands to come.
func (r *modelRun) prepare(settings stackSettings, skip bool) {
	r.w.Config(r.shape.config(r.target.url, settings))
	if r.providers[skip] == "" {
		r.w.Setenv("READINESS_SKIP_WAITS", fmt.Sprint(skip))
		provider, reattach, err := r.w.StartProvider(r.t.Context())
		if err != nil {
			r.t.Fatal(err)
		}
		r.t.Cleanup(provider.Kill)
		r.providers[skip] = reattach
	}
	r.w.Setenv(cli.ReattachVariable, r.providers[skip])
}

func (r *modelRun) run(s step) {
	settings := r.settings
	settings.failBefore = s.run == runFailBefore
	settings.failAfter = s.run == runFailAfter
	r.target.state.Store(targetUp)
	if s.down {
		r.target.state.Store(targetDown)
	}
	r.prepare(settings, s.run == runSkip || s.run == runSkipForPlan)

	var result *cli.Result
	switch s.run {
	case runInterrupt:
		result = r.interruptedApply()
	case runTargetOnly:
		result = r.w.TryApply("-target=terraform_data.target")
	case runGateOnly:
		result = r.w.TryApply("-target=" + r.shape.gateAddress())
	case runSaved, runSkipForPlan, runSkipForApply:
		plan := r.w.Plan()
		r.prepare(settings, s.run == runSkipForApply)
		result = plan.StartApply().Wait()
	default:
		result = r.w.TryApply()
	}
	r.judge(result, s.run)
	r.wantOnlyExpectedErrors(result, s)
	r.prepare(r.settings, false)
}

// interruptedApply presses Ctrl-C once the gate waits, if it does.
func (r *modelRun) interruptedApply() *cli.Result {
	r.target.state.Store(targetStarting)
	before := len(r.w.Progress())
	apply := r.w.StartApply()
	for !apply.Ended() && len(r.w.Progress()) == before {
		time.Sleep(10 * time.Millisecond)
	}
	apply.Interrupt()
	return apply.Wait()
}

func (r *modelRun) wantOnlyExpectedErrors(result *cli.Result, s step) {
	for _, err := range result.Errors {
		fromGate := s.down && strings.Contains(err.Summary, "will not be ready")
		fromOther := strings.Contains(err.Summary, "local-exec") && (s.run == runFailBefore || s.run == runFailAfter)
		interrupted := s.run == runInterrupt && regexp.MustCompile(`interrupted|halted|cancel`).MatchString(err.Summary)
		if r.isTargetingFault(err, s) {
			r.tally.add("errors of the CLI itself under -target")
		} else if s.run == runSkipForPlan && strings.Contains(err.Summary, "apply once more") && r.target.creations() > 1 {
			// A plan under the skip cannot see that the address which it read earlier has changed.
			r.tally.add("applies that stopped for a new address")
		} else if !fromGate && !fromOther && !interrupted {
			r.t.Fatalf("an error that the step does not explain: %s\n\n%s", err, result.Outcome)
		}
	}
}

// isTargetingFault reports whether err comes from the CLI's own handling of -target. It forgets the create_before_destroy
// that resources inherit from a dependent outside the targets, also in a graph that has no gate. The three rules still hold.
func (r *modelRun) isTargetingFault(err cli.Diagnostic, s step) bool {
	targeted := s.run == runTargetOnly || s.run == runGateOnly
	isCycle := strings.HasPrefix(err.Summary, "Cycle: ") && strings.Contains(err.Summary, "(destroy deposed ")
	return targeted && r.shape.createBeforeDestroy && (isCycle || err.Summary == "Attempt to restore non-existent deposed object")
}

// judge follows the events of a run, and checks the first rule.
func (r *modelRun) judge(result *cli.Result, run runKind) {
	skipped := run == runSkip || run == runSkipForPlan || run == runSkipForApply
	present := pass{name: r.settings.name, trigger: r.settings.trigger, creation: r.target.creations()}
	hasPassed := strings.Contains(result.Progress, "] passed")
	if hasPassed && r.target.state.Load() != targetUp {
		r.t.Fatalf("the gate passed on a target that is not up:\n%s", result.Progress)
	}
	for _, e := range result.Events {
		isGate := e.Address == r.shape.gateAddress()
		switch {
		case e.Type == "apply_complete" && e.Address == "terraform_data.target" && e.Action == "create":
			r.triggerMoved = r.triggerMoved || !r.shape.triggerByName
		case e.Type == "apply_start" && isGate && e.Action == "create":
			r.passed = nil
			r.gaveUp = false
			skipped = skipped && run != runSkipForPlan
		case e.Type == "apply_complete" && isGate && e.Action != "delete" && strings.Contains(result.Progress, "] gave up"):
			r.gaveUp = true
		case e.Type == "apply_complete" && isGate && e.Action != "delete" && hasPassed:
			r.passed = &present
			r.triggerMoved = false
			r.gaveUp = false
		case e.Type != "apply_start" || e.Action == "delete" || !strings.HasPrefix(e.Address, "terraform_data.dependent"):
		case r.passed != nil && *r.passed == present:
			r.tally.add("dependents changed after a pass")
		case skipped:
			r.tally.add("dependents changed under a skip")
		case r.settings.warn && r.gaveUp && (r.target.state.Load() != targetUp || r.shape.writeOnly):
			r.tally.add("dependents changed under warn")
		case r.cannotBeSeen(present):
			r.tally.add("dependents changed after a re-creation that cannot be seen")
		default:
			r.t.Fatalf("%s was changed, but the gate has passed on %+v and the target is %+v\n%s", e.Address, r.passed, present, result.Outcome)
		}
	}
}

// wantRecovery checks the second rule. The new dependent makes it a test of the first as well.
func (r *modelRun) wantRecovery() {
	r.target.state.Store(targetUp)
	r.settings.dependents++
	r.prepare(r.settings, false)
	r.judge(r.w.Apply(), runPlain)
	if r.passed != nil && r.passed.creation == r.target.creations() {
		r.w.WantOutput("address", fmt.Sprint("127.0.1.", r.target.creations()))
	}
	if want := fmt.Sprintf("terraform_data.dependent[%d]", r.settings.dependents); !r.w.State().Has(want) {
		r.t.Fatalf("the apply did not add %s, so it showed nothing", want)
	}
	r.w.StartPlan("-detailed-exitcode").Wait().WantNoChanges()
}

// onACopy runs check, and then puts the state, the target and the model back as they were.
func (r *modelRun) onACopy(check func()) {
	saved, targetState := r.model, r.target.state.Load()
	saved.earlier = slices.Clone(r.earlier)
	creations := r.w.Read(creationsFile)
	state, _ := os.ReadFile(filepath.Join(r.w.Dir, "terraform.tfstate"))
	check()
	r.w.Write("terraform.tfstate", string(state))
	r.w.Write(creationsFile, creations)
	r.model = saved
	r.target.state.Store(targetState)
	r.prepare(r.settings, false)
}
