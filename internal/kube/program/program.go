package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

const (
	// programTimeout limits one run of a program. It is longer than a gate's check, so that a later check can use
	// the output of a slow program.
	programTimeout = time.Minute
	// maxOutput leaves room for a kubeconfig with thousands of clusters.
	maxOutput = 16 << 20
	// The pause between two runs doubles while the program fails or its output is rejected. These limits allow 8
	// runs in 15 seconds.
	minRunPause, maxRunPause = 250 * time.Millisecond, 5 * time.Second
	// usefulFor is how long a result must have been in use for the pause to be reset.
	usefulFor = 2 * time.Second

	// RunByHandHint is the next step for a program whose output is of no use.
	RunByHandHint = "Run it by hand to see why. Its output is not shown here, as it may hold a secret."
)

var (
	programsContext, cancelPrograms = context.WithCancel(context.Background())
	// programsRunning is locked for reading while a program runs.
	programsRunning sync.RWMutex
)

// StopAll kills every program that is still running, and waits until they have ended. Call it before the provider exits.
func StopAll() {
	cancelPrograms()
	programsRunning.Lock()
	defer programsRunning.Unlock()
}

// Program runs an external command and caches its parsed output, so that concurrent callers share one run.
// client-go's plugin runner is not used: it cannot stop a command that hangs, copies stderr to the log, and can
// quote the output in errors.
type Program[T any] struct {
	// Role says what the program is for, as in "credential plugin".
	Role string
	// Argv is the program and its arguments, and Env is added to the provider's environment.
	Argv, Env []string
	// InstallHint is added to the hint for a program that is not found.
	InstallHint string
	// Failure is the state of the verdict when the program fails.
	Failure wait.State
	// Parse converts the program's output to a value. A zero expiry means that the value does not expire. An
	// error's text follows the program's name, as in "printed no kubeconfig".
	Parse func(output string) (value T, expires time.Time, err error)

	mu   sync.Mutex
	last *Run[T]
	// runs counts the runs since the last one whose result was useful.
	runs int
}

// String describes the program in messages, as in `credential plugin "aws"`. It has no arguments, since one may be a secret.
func (p *Program[T]) String() string { return fmt.Sprintf("%s %q", p.Role, Name(p.Argv[0])) }

// Run is one run of a program. Value, err and expires may be read once done is closed.
type Run[T any] struct {
	done chan struct{}
	// Value is the parsed output.
	Value   T
	err     error
	expires time.Time

	// Program.mu guards these fields. ended is zero while the command runs. stale is true once the result has
	// failed, expired or been rejected.
	ended time.Time
	stale bool
}

// Result returns the last run if its value is still valid, and otherwise runs the command and waits for it. If it
// is too soon to run the command again, Result returns the stale run.
func (p *Program[T]) Result(ctx context.Context) (*Run[T], error) {
	run := p.currentRun()
	select {
	case <-run.done:
	case <-ctx.Done():
		p.mu.Lock()
		defer p.mu.Unlock()
		if run.ended.IsZero() {
			return nil, p.notAnswered().Err(ctx.Err())
		}
	}
	return run, run.err
}

func (p *Program[T]) currentRun() *Run[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := p.last; last != nil {
		if !last.ended.IsZero() && !last.stale && last.expired() {
			last.stale, p.runs = true, 0
		}
		if !last.stale || time.Since(last.ended) < runPause(p.runs) {
			return last
		}
	}
	run := &Run[T]{done: make(chan struct{})}
	p.last = run
	p.runs++
	go func() {
		defer close(run.done)
		run.Value, run.expires, run.err = p.run()
		p.mu.Lock()
		defer p.mu.Unlock()
		run.ended, run.stale = time.Now(), run.err != nil || run.expired()
	}()
	return run
}

func (r *Run[T]) expired() bool { return !r.expires.IsZero() && !time.Now().Before(r.expires) }

// runPause returns how long to wait before the next run. The first retry has no pause, so that an expired
// credential is renewed at once.
func runPause(runs int) time.Duration {
	if runs < 2 {
		return 0
	}
	return min(minRunPause<<min(runs-2, 8), maxRunPause)
}

// Discard marks a run as stale because its value did not work, so that the command runs again. A nil run means the
// last one.
func (p *Program[T]) Discard(run *Run[T]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.last
	if last == nil || (run != nil && run != last) || last.ended.IsZero() || last.stale {
		return
	}
	last.stale = true
	if time.Since(last.ended) >= usefulFor {
		p.runs = 0
	}
}

func (p *Program[T]) notAnswered() wait.Verdict {
	return wait.Pendingf("%s has not answered", p).
		Hintf("It gets no terminal, so it cannot ask for a login. Run it by hand, and log in first if it asks.")
}

func (p *Program[T]) run() (value T, expires time.Time, err error) {
	output, err := p.output()
	if err != nil {
		return value, expires, err
	}
	if value, expires, err = p.Parse(output); err != nil {
		err = wait.Verdict{State: p.Failure, Reason: p.String() + " " + err.Error(), Hint: RunByHandHint}.Err(nil)
	}
	return value, expires, err
}

func (p *Program[T]) output() (string, error) {
	programsRunning.RLock()
	defer programsRunning.RUnlock()
	// Linux kills the command when the thread that started it ends, so keep this thread until the command is done.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, cancel := context.WithTimeout(programsContext, programTimeout)
	defer cancel()

	stdout := &limitedBuffer{onOverflow: cancel}
	cmd := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Env, cmd.Stdout = append(os.Environ(), p.Env...), stdout
	cmd.WaitDelay = time.Second // A daemon that it started may keep the pipe open.
	killChildrenToo(cmd)

	switch err := cmd.Run(); {
	case stdout.overflowed:
		return "", wait.Failedf("%s printed more than %d MiB, and was stopped", p, maxOutput>>20).Hintf(RunByHandHint).Err(nil)
	case ctx.Err() != nil:
		return "", p.notAnswered().Err(nil)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return "", wait.Failedf("%s was not found", p).
			Hintf("%s", wait.OneLine("Install it where Terraform runs, or give its full path. "+p.InstallHint)).Err(nil)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return "", wait.Failedf("%s is not executable", p).
			Hintf("A script needs chmod +x and a #! line, or its interpreter as the program.").Err(nil)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", wait.Verdict{State: p.Failure, Reason: p.String() + " failed: " + withoutCommand(err).Error(), Hint: RunByHandHint}.Err(nil)
	}
	return input.Text(stdout.data.Bytes()), nil
}

// withoutCommand returns the cause of an error of os/exec, which would quote the command.
func withoutCommand(err error) error {
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		err = failure.Err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return err
}

// limitedBuffer keeps up to maxOutput bytes.
type limitedBuffer struct {
	data       bytes.Buffer
	onOverflow func()
	overflowed bool
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.data.Len()+len(data) > maxOutput {
		b.overflowed = true
		b.onOverflow()
		return 0, bytes.ErrTooLarge
	}
	return b.data.Write(data)
}
