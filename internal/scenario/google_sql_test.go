//go:build acceptance

package scenario

import (
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/googlesim"
)

func TestLatePeeringFailsCloudSQLForGoodWithoutTheGate(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "private-cloud-sql")
		s.without("readiness_network_peering.services")
		activate := s.peerLate("orders")

		s.TryApply().WantError("google_sql_database_instance.main", "no active peering")

		activate()
		s.TryApply().WantError("google_sql_database_instance.main", "already exists")
		if state := theOnly[googlesim.SQLInstance](s).State; state != "FAILED" {
			t.Errorf("the instance is %q, want FAILED", state)
		}
	})
}

func TestPeeringGateHoldsCloudSQL(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		s := newGoogleStack(t, c, "private-cloud-sql")
		s.hurry("readiness_network_peering.services")
		activate := s.peerLate("orders")

		apply := s.StartApply()
		apply.AwaitProgress("INACTIVE")
		wantNone[googlesim.SQLInstance](s, "while the peering is INACTIVE")
		activate()
		apply.Wait().WantSuccess().WantNoWarnings()

		instance := theOnly[googlesim.SQLInstance](s)
		if instance.PrivateIP == "" {
			t.Fatalf("the instance has no private address: %+v", instance)
		}
		s.WantOutput("address", instance.PrivateIP)
		s.Plan().WantNoChanges().WantNoWarnings()

		s.Destroy()
		wantNone[googlesim.SQLInstance](s, "after the destroy")
		wantNone[googlesim.Network](s, "after the destroy")
	})
}
