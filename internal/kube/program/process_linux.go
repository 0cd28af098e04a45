package program

import (
	"os/exec"
	"syscall"
)

// killChildrenToo sets up cmd so that cancelling it also kills its child processes, and so that the kernel kills
// it if the provider dies. cmd runs in a new session, and so has no terminal.
func killChildrenToo(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
