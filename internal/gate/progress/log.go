package progress

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-readiness/internal/gate/caller"
	"terraform-provider-readiness/internal/input"
)

const (
	// writeTimeout keeps a full pipe or a stopped terminal from holding up a gate.
	writeTimeout = 200 * time.Millisecond
	// stalledWriteTimeout applies after a write has timed out, so that many gates do not each wait that long.
	stalledWriteTimeout = time.Millisecond
)

// defaultDelay keeps the default output to the waits that are long enough for someone to wonder about.
const defaultDelay = 10 * time.Second

const cliStderr = "/dev/stderr"

// Log sends lines to the provider log, and to Writer or the end of the file Path if one of them is set.
type Log struct {
	Path   string
	Writer io.Writer
	// Format is FormatText, which is also what empty means, or FormatJSON.
	Format string

	// isDefault says that the user has not asked for Path, so that a failed write gives no warning.
	isDefault bool
	// delay is how long a wait lasts before its lines are written.
	delay time.Duration

	mu      sync.Mutex
	lastErr error // of the latest write
	logged  bool
	warned  bool
}

// ForCLI returns the log of a provider whose progress_file is path. Without a path, long waits report to
// the CLI's standard error, unless its output is JSON.
func ForCLI(path, format string, cli caller.Arguments) *Log {
	switch {
	case path != "":
		return &Log{Path: input.ExpandHome(path), Format: format}
	case cli.JSON():
		return &Log{Format: format}
	default:
		return &Log{Path: cliStderr, Format: format, isDefault: true, delay: defaultDelay}
	}
}

// Note writes one line that belongs to no wait, if the user has asked for lines.
func (l *Log) Note(ctx context.Context, origin Origin, state, reason string) {
	l.report(ctx, line{Origin: origin, state: state, reason: reason}, l.isDefault)
}

// Alert reports what the user must not miss, since the CLIs drop some diagnostics. Whatever progress_file says,
// it also goes to the CLI's standard error, or else to the terminal.
func (l *Log) Alert(ctx context.Context, origin Origin, state, reason string) {
	alert := line{Origin: origin, state: state, reason: reason}
	l.report(ctx, alert, cliStreams[l.Path] == cliStreams[cliStderr])
	for _, path := range []string{cliStderr, "/dev/tty"} {
		if (&Log{Path: path}).appendLine(alert.format(l.Format, time.Now())) == nil {
			return
		}
	}
}

// report records one line, in the provider log alone if quiet is set. A failed write is logged, and later becomes a warning.
func (l *Log) report(ctx context.Context, entry line, quiet bool) {
	tflog.Info(ctx, entry.text())
	if quiet {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch text := entry.format(l.Format, time.Now()); {
	case l.Writer != nil:
		_, l.lastErr = io.WriteString(l.Writer, text)
	case l.Path != "":
		l.lastErr = l.appendLine(text)
	}
	if l.lastErr != nil && !l.logged {
		l.logged = true
		tflog.Warn(ctx, "progress_file cannot be written: "+input.Redact(l.lastErr.Error()))
	}
}

// Warning returns the text of a warning if the last write failed, and "" if it succeeded or the warning
// was already returned. A missing reader is no failure: /dev/tty in CI, or a named pipe that nobody reads.
func (l *Log) Warning() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	noReader := slices.ContainsFunc([]error{syscall.ENXIO, syscall.EPIPE, syscall.EAGAIN, os.ErrDeadlineExceeded},
		func(err error) bool { return errors.Is(l.lastErr, err) })
	if l.lastErr == nil || noReader || l.warned || l.isDefault {
		return ""
	}
	l.warned = true
	advice := "Set progress_file or READINESS_PROGRESS_FILE to a writable file in a folder that exists."
	if _, isStream := cliStreams[l.Path]; isStream {
		advice = cliStreamAdvice
	}
	return input.Redact(l.lastErr.Error()) + ".\n\nNo gate is affected. " + advice
}

// appendLine opens the file anew each time, so that it may be rotated or appear later.
func (l *Log) appendLine(line string) (err error) {
	path := l.Path
	if descriptor, isStream := cliStreams[path]; isStream {
		if path, err = streamPath(os.Getppid(), descriptor); err != nil {
			return err
		}
	}
	// O_NONBLOCK keeps a named pipe without a reader from blocking the open.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return err
	}
	timeout := writeTimeout
	if errors.Is(l.lastErr, os.ErrDeadlineExceeded) {
		timeout = stalledWriteTimeout
	}
	// Regular files have no deadlines, and need none.
	_ = file.SetWriteDeadline(time.Now().Add(timeout))
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
