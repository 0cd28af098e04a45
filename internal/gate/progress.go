package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// progressWriteTimeout keeps a full pipe or a stopped terminal from holding up a gate.
const progressWriteTimeout = 200 * time.Millisecond

// Progress sends lines to the provider log and, if Path is set, to the end of that file.
type Progress struct {
	Path string

	mu         sync.Mutex
	complained bool
}

// Report records one line, which must hold no secret. Trouble with the file is only logged.
func (p *Progress) Report(ctx context.Context, line string) {
	tflog.Info(ctx, line)
	if p.Path == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := appendLine(p.Path, time.Now().UTC().Format(time.RFC3339)+" "+line+"\n"); err != nil && !p.complained {
		p.complained = true
		tflog.Warn(ctx, "progress_file cannot be written: "+err.Error())
	}
}

// appendLine opens the file anew each time, so it may be rotated or appear later.
// O_NONBLOCK keeps a named pipe without a reader from blocking the open.
func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o644) //nolint:gosec // The user names the file, and it holds no secret.
	if err != nil {
		return fmt.Errorf("opening it: %w", err)
	}
	// Regular files have no deadlines, and need none.
	_ = file.SetWriteDeadline(time.Now().Add(progressWriteTimeout))
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
