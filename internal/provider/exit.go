package provider

import (
	"os"
	"runtime"
	"time"

	"terraform-provider-readiness/internal/kube/program"
)

const parentPollInterval = 500 * time.Millisecond

// exitWithCLI starts a goroutine that ends this process soon after Terraform or OpenTofu has died. A CLI that is
// killed cannot stop its providers, and an open relay would keep giving access to the cluster.
func exitWithCLI() {
	parent := os.Getppid()
	go func() {
		if waitForParent(parent) {
			program.StopAll()
			os.Exit(1)
		}
	}()
}

// waitForParent returns true when the parent process has ended, or false if it cannot be watched.
func waitForParent(parent int) bool {
	// Windows never gives a process a new parent, but lets it wait for any process.
	if runtime.GOOS == "windows" {
		process, err := os.FindProcess(parent)
		if err == nil {
			_, err = process.Wait()
		}
		return err == nil
	}
	for os.Getppid() == parent {
		time.Sleep(parentPollInterval)
	}
	return true
}
