package gate

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/tfvalue"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// waitFor runs the door's create on fake time, and returns the diagnostics, the progress file and the log.
func waitFor(t *testing.T, verdict wait.Verdict, config string) (diags diag.Diagnostics, lines, log string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "progress")
	r := door(verdict).runner(asResource)
	r.configure(&Host[fixedEnv]{NewEnv: func() fixedEnv { return 0 }, Progress: &progress.Log{Path: file}})
	input.AddSecret("provider-secret")
	var logged bytes.Buffer
	synctest.Test(t, func(t *testing.T) {
		diags = r.wait(tflogtest.RootLogger(t.Context(), &logged), configOf(t, r.fullSchema(asResource), config), opCreate, nil).diags
	})
	written, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return diags, string(written), logged.String()
}

func TestGivingUpSaysWhatHowLongWhyAndWhatNext(t *testing.T) {
	diags, _, _ := waitFor(t, wait.Pendingf("it is shut").Detailf("since noon").Hintf("Knock."), `{"name": "front"}`)
	const want = `Waited 20m. Last seen: it is shut (unchanged for 20m).

  since noon

  the hinge squeaks

Timeline:
       0s  pending: it is shut

Next: Knock. If it only needs longer, raise the limit with READINESS_TIMEOUT or the provider's defaults.timeout.

To repeat the check:
  tfready wait door -name=front -once`
	if len(diags) != 1 || diags[0].Summary() != `Door "front" was not ready after 20m` || diags[0].Detail() != want {
		t.Errorf("got %v", diags)
	}
}

func TestTuningDecidesWhyAWaitStops(t *testing.T) {
	for name, tc := range map[string]struct {
		verdict                 wait.Verdict
		config, summary, detail string
	}{
		"fail fast":     {wait.Failedf("x"), ``, "will not be ready", "Waited 0s."},
		"no fail fast":  {wait.Failedf("x"), `, "fail_fast": false`, "was not ready after 20m", "Waited 20m."},
		"default grace": {wait.Deniedf("x"), ``, "refused for 3m", "raise denial_grace"},
		"own grace":     {wait.Deniedf("x"), `, "denial_grace": "90s"`, "refused for 1m30s", "Waited 1m30s."},
		"own timeout":   {wait.Deniedf("x"), `, "timeouts": {"create": "1m"}`, "still refused after 1m", "Waited 1m."},
		"timeout first": {wait.Deniedf("x"), `, "timeouts": {"create": "1m"}`, "still refused", "granted, raise timeouts.create"},
	} {
		t.Run(name, func(t *testing.T) {
			diags, _, _ := waitFor(t, tc.verdict, `{"name": "a"`+tc.config+`}`)
			if len(diags) != 1 || !strings.Contains(diags[0].Summary(), tc.summary) || !strings.Contains(diags[0].Detail(), tc.detail) {
				t.Errorf("got %v", diags)
			}
		})
	}
}

func TestProgressGoesToTheFileAndTheLog(t *testing.T) {
	diags, lines, log := waitFor(t, wait.Readyf("open").Warnf("the lock was not tried"), `{"name": "a", "stable_for": "7s"}`)
	for _, line := range []string{"readiness_door doors/a [0s] ready: open (must hold for 7s)", "readiness_door doors/a [7s] passed"} {
		if !strings.Contains(lines, "Z "+line+"\n") || !strings.Contains(log, line) {
			t.Errorf("%q is not in both\n%s\n%s", line, lines, log)
		}
	}
	if strings.Count(lines, "\n") != 2 || len(diags.Warnings()) != 1 || diags.HasError() ||
		diags[0].Summary() != `Door "a" was checked with a caveat` {
		t.Errorf("got %v and\n%s", diags, lines)
	}
}

func TestAnEchoedSecretOrEscapeReachesNoMessage(t *testing.T) {
	const echo = "got gate-secret and provider-secret\x1b[2J\r"
	verdict := wait.Failedf(echo + "\nforged line").Detailf(echo).Hintf(echo).Warnf(echo)
	diags, lines, log := waitFor(t, verdict, `{"name": "a", "via": {"host": "h", "token": " Bearer gate-secret\n"}}`)
	all := lines + log
	for _, d := range diags {
		all += d.Summary() + d.Detail()
	}
	if strings.Contains(all, "-secret") || strings.ContainsAny(all, "\x1b\r") || !strings.Contains(all, "got (sensitive) and (sensitive)") {
		t.Errorf("got %q", all)
	}
	if strings.Contains(lines, "\nforged") {
		t.Errorf("a reason made a line of its own: %q", lines)
	}
}

func TestAnUnchangedReasonIsRepeatedEachMinute(t *testing.T) {
	_, lines, _ := waitFor(t, wait.Pendingf("shut"), `{"name": "a", "timeouts": {"create": "150s"}}`)
	var got []string
	for line := range strings.Lines(lines) {
		_, text, _ := strings.Cut(line, "doors/a ")
		got = append(got, text)
	}
	const want = "[0s] pending: shut\n[1m] pending: shut (unchanged for 1m)\n[2m] pending: shut (unchanged for 2m)\n[2m30s] gave up\n"
	if strings.Join(got, "") != want {
		t.Errorf("got\n%s", lines)
	}
}

func TestWaitedSecondsIsTheLengthOfTheWait(t *testing.T) {
	for _, tc := range []struct {
		form    form
		op      operation
		verdict wait.Verdict
		tuning  string
		ready   bool
		waited  time.Duration
	}{
		{asResource, opCreate, wait.Readyf("open"), `"stable_for": "2.5s"`, true, 2500 * time.Millisecond},
		{asResource, opCreate, wait.Pendingf("shut"), `"on_timeout": "warn"`, false, 20 * time.Minute},
		{asDataSource, opRead, wait.Readyf("open"), `"stable_for": "1h", "timeouts": {"read": "0s"}`, true, 0},
		{asDataSource, opRead, wait.Pendingf("shut"), `"on_timeout": "warn", "timeouts": {"read": "0s"}`, false, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := door(tc.verdict).runner(tc.form)
			r.configure(hostWith(Defaults{}))
			result := r.wait(t.Context(), configOf(t, r.fullSchema(tc.form), `{"name": "a", `+tc.tuning+`}`), tc.op, nil)
			got, diags := tfvalue.FieldsOf(result.state), result.diags
			if diags.HasError() || isReady(got) != tc.ready || !got[attrWaitedSeconds].Equal(tfvalue.Seconds(tc.waited)) || got["colour"].IsNull() == tc.ready {
				t.Errorf("%s: got %v and %v", tc.tuning, got, diags)
			}
		})
	}
}

func TestAFaultThatNeedsAFixDoesNotAdviseALongerTimeout(t *testing.T) {
	diags, _, _ := waitFor(t, wait.Pendingf("no such image").Because(wait.NeedsFix), `{"name": "a"}`)
	if len(diags) != 1 || strings.Contains(diags[0].Detail(), "needs longer") {
		t.Errorf("got %v", diags)
	}
}

func TestATimeoutMentionsParallelismOnlyIfGatesHeldEverySlot(t *testing.T) {
	for gates, want := range map[int]bool{2: false, 3: true} {
		synctest.Test(t, func(t *testing.T) {
			r := door(wait.Pendingf("shut")).runner(asResource)
			r.configure(hostWith(Defaults{}))
			r.host.Parallelism = 3
			config := configOf(t, r.fullSchema(asResource), `{"name": "a"}`)
			var waits sync.WaitGroup
			for range gates {
				waits.Go(func() {
					if detail := r.wait(t.Context(), config, opCreate, nil).diags[0].Detail(); strings.Contains(detail, "-parallelism=3") != want {
						t.Errorf("%d gates: got %s", gates, detail)
					}
				})
				time.Sleep(time.Minute)
			}
			waits.Wait()
		})
	}
}
