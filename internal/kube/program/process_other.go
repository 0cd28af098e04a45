//go:build !linux

package program

import "os/exec"

// killChildrenToo does nothing outside Linux, where the kernel cannot kill a command when the provider dies. The
// command stays in Terraform's process group, so Ctrl-C or a cancelled job still ends it.
func killChildrenToo(*exec.Cmd) {}
