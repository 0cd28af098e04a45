package gate

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-readiness/internal/input"
)

// progressWriteTimeout keeps a full pipe or a stopped terminal from holding up a gate.
const progressWriteTimeout = 200 * time.Millisecond

// Progress sends lines to the provider log and, if Path is set, to the end of that file.
type Progress struct {
	Path string

	mu         sync.Mutex
	failure    error // of the latest line
	complained bool
	warned     bool
}

// Report records one line, which must hold no sensitive argument. Trouble with the file is logged, and kept for warning.
func (p *Progress) Report(ctx context.Context, line string) {
	line = oneLine(input.Redact(line))
	tflog.Info(ctx, line)
	if p.Path == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failure = appendLine(p.Path, time.Now().UTC().Format(time.RFC3339)+" "+line+"\n")
	if p.failure != nil && !p.complained {
		p.complained = true
		tflog.Warn(ctx, "progress_file cannot be written: "+input.Redact(p.failure.Error()))
	}
}

// warning tells, once, of a path that is wrong. Having no reader is not that: /dev/tty in a
// pipeline, or a named pipe that nobody follows.
func (p *Progress) warning() diag.Diagnostics {
	p.mu.Lock()
	defer p.mu.Unlock()
	unread := slices.ContainsFunc([]error{syscall.ENXIO, syscall.EPIPE, syscall.EAGAIN, os.ErrDeadlineExceeded},
		func(err error) bool { return errors.Is(p.failure, err) })
	if p.failure == nil || unread || p.warned {
		return nil
	}
	p.warned = true
	return diag.Diagnostics{diag.NewWarningDiagnostic("progress_file cannot be written", paragraphs(sentence(input.Redact(p.failure.Error())),
		"No gate is affected. Set progress_file or READINESS_PROGRESS_FILE to a file in a folder that exists and may be written."))}
}

// appendLine opens the file anew each time, so it may be rotated or appear later.
// O_NONBLOCK keeps a named pipe without a reader from blocking the open.
func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o644) //nolint:gosec // The user names the file, and it holds no secret.
	if err != nil {
		return err
	}
	// Regular files have no deadlines, and need none.
	_ = file.SetWriteDeadline(time.Now().Add(progressWriteTimeout))
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
