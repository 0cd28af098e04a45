//go:build acceptance

package provider

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/cli"
)

func TestTheProviderExitsWhenTheCLIIsKilled(t *testing.T) {
	cli.Both(t, func(t *testing.T, c cli.CLI) {
		w := c.Workspace(t)
		w.Config(`
ephemeral "readiness_kube_connection" "main" {
  kubernetes {
    config_path = "never-written"
  }
}

resource "terraform_data" "script" {
  provisioner "local-exec" {
    command     = "printenv HOST > host.tmp && mv host.tmp host && sleep 600"
    environment = { HOST = ephemeral.readiness_kube_connection.main.host }
  }
}`)
		w.Validate().WantSuccess()
		// The harness would kill the whole process group, and the provider with it.
		apply := w.Command(t.Context(), "apply", "-auto-approve")
		apply.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := apply.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = syscall.Kill(-apply.Process.Pid, syscall.SIGKILL)
			_ = apply.Wait()
		})
		await := func(what string, happened func() bool) {
			for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("timed out waiting for " + what)
				}
			}
		}
		await("the relay to open", func() bool {
			_, err := os.Stat(filepath.Join(w.Dir, "host"))
			return err == nil
		})
		address := strings.TrimPrefix(strings.TrimSpace(w.Read("host")), "https://")
		portIsFree := func() bool {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
			return err == nil && listener.Close() == nil
		}
		if portIsFree() {
			t.Fatal("the relay does not listen during the run")
		}

		if err := apply.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		await("the relay to close", portIsFree)
	})
}
