package child

import (
	"context"
	"os/exec"
	"sync"
	"testing"
)

func TestAReservedAddressCanBeUsedWhileProcessesStart(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var starting sync.WaitGroup
	defer starting.Wait()
	defer stop()
	for range 4 {
		starting.Go(func() {
			for ctx.Err() == nil {
				if err := exec.Command("true").Run(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 500 {
		address, release, err := ReserveAddress()
		if err != nil {
			t.Fatal(err)
		}
		listener, err := Listen(address)
		release()
		if err != nil {
			t.Fatal(err)
		}
		listener.Close()
	}
}
