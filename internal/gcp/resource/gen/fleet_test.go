//go:build acceptance

package main

import (
	"slices"
	"testing"

	"terraform-provider-readiness/internal/gcp/resource"
)

// The fleet gate decodes into structs, so this lists what it reads and compares that with gkehub v1.
func TestWhatTheFleetGateReadsIsInTheDocument(t *testing.T) {
	const (
		state   = "membershipStates.*."
		mesh    = state + "servicemesh."
		config  = state + "configmanagement."
		policy  = state + "policycontroller."
		content = policy + "policyContentState."
		hub     = "membershipSpecs.*.policycontroller.policyControllerHubConfig."
		sources = "membershipSpecs.*.configmanagement.configSync."
	)
	rules := map[string]resource.Criteria{
		"projects/*/locations/*/memberships/*": {Checks: checks{is("state.code", "READY", "DELETING"), is("uniqueId")}},
		"projects/*/locations/*/features/*": {
			Checks: checks{
				is("resourceState.state", "ACTIVE", "DISABLING"),
				is(state+"state.code", "OK", "WARNING", "ERROR"),
				is(state+"identityservice.state", "OK"),
				is(mesh+"controlPlaneManagement.state", "ACTIVE", "DISABLED"),
				is(mesh+"conditions.*.severity", "ERROR", "WARNING"),
				is(config+"configSyncState.state", "CONFIG_SYNC_INSTALLED", "CONFIG_SYNC_PENDING", "CONFIG_SYNC_ERROR"),
				is(config+"configSyncState.syncState.code", "SYNCED", "NOT_CONFIGURED", "NOT_INSTALLED"),
				is(policy+"state", "ACTIVE"),
				is(policy+"componentStates.*.state", "ACTIVE"),
				is(content+"templateLibraryState.state", "ACTIVE", "NOT_INSTALLED"),
				is(content+"referentialSyncConfigState.state", "ACTIVE"),
				is(content+"bundleStates.*.state", "ACTIVE"),
				is(hub+"installSpec", "INSTALL_SPEC_SUSPENDED", "INSTALL_SPEC_DETACHED", "INSTALL_SPEC_NOT_INSTALLED"),
				is(hub+"mutationEnabled", "true"),
				is(hub+"policyContent.templateLibrary.installation", "ALL"),
				is(hub + "policyContent.bundles"),
				is(config+"policyControllerState.deploymentState.gatekeeperAudit", "PENDING", "ERROR"),
				is(config+"hierarchyControllerState.state.hnc", "PENDING", "ERROR"),
				is(sources+"enabled", "true"),
				is(config+"operatorState.deploymentState", "PENDING"),
				is(config+"membershipSpec.management", "MANAGEMENT_AUTOMATIC"),
				is(config+"membershipSpec.policyController.enabled", "true"),
				is(config+"membershipSpec.hierarchyController.enabled", "true"),
				is("membershipSpecs.*.mesh.management", "MANAGEMENT_NOT_INSTALLED"),
			},
			Causes: list{
				"unreachable", "fleetDefaultMemberConfig.configmanagement.configSync", state + "state.description", state + "identityservice.failureReason",
				mesh + "controlPlaneManagement.details.*.code", mesh + "controlPlaneManagement.details.*.details",
				mesh + "conditions.*.code", mesh + "conditions.*.details", policy + "componentStates.*.details",
				config + "membershipSpec.configSync", config + "operatorState.errors.*.errorMessage",
				config + "configSyncState.errors.*.errorMessage", config + "configSyncState.syncState.errors.*.errorMessage",
				sources + "git.syncRepo", sources + "git.syncBranch", sources + "git.syncRev", sources + "git.policyDir",
				sources + "oci.syncRepo", sources + "oci.policyDir", sources + "git.secretType", sources + "git.gcpServiceAccountEmail",
				sources + "sourceFormat", config + "membershipSpec.version",
			},
		},
	}
	var reads []read
	for _, d := range documentsOf(t, "gkehub") {
		reads = append(reads, d.reads(d.Resources)...)
	}
	for pattern, rule := range rules {
		i := slices.IndexFunc(reads, func(r read) bool { return r.prefix == "v1" && r.pattern == pattern })
		if i < 0 {
			t.Fatalf("gkehub v1 has no %s", pattern)
		}
		if err := verify(rule, reads[i]); err != nil {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}
