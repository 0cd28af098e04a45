package fleet

import (
	"encoding/json"
	"testing"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

const mainKey = `"projects/123456789012/locations/global/memberships/main"`

func wantFeature(t *testing.T, name, body string, state wait.State, phrases ...string) {
	t.Helper()
	var f feature
	if err := json.Unmarshal([]byte(body), &f); err != nil {
		t.Fatal(err)
	}
	waittest.Want(t, judgeFeature(name, f, Membership{"demo-project", "global", "main"}), state, phrases...)
}

// active is a feature with the given state on the cluster, and with the given top-level fields.
func active(code, state, fields string) string {
	return `{` + fields + `"resourceState": {"state": "ACTIVE"}, "membershipStates": {` + mainKey + `: {` + state +
		`"state": {"code": "` + code + `", "description": "As Google tells it."}}}}`
}

func TestAFeatureNeedsAStateForThisMembership(t *testing.T) {
	wantFeature(t, "other", active("OK", "", ""), wait.Ready)
	wantFeature(t, "other", active("WARNING", "", ""), wait.Pending, "WARNING: As Google tells it.")
	wantFeature(t, "other", active("", "", ""), wait.Pending)
	wantFeature(t, "identityservice", active("OK", `"identityservice": {"state": "ERROR", "failureReason": "bad issuer"},`, ""), wait.Pending, "bad issuer")
	wantFeature(t, "other", `{"resourceState": {"state": "ENABLING"}}`, wait.Pending, "ENABLING")
	wantFeature(t, "other", `{"resourceState": {"state": "DISABLING"}}`, wait.Failed, "DISABLING")
	wantFeature(t, "other", `{"resourceState": {"state": "ACTIVE"}, "unreachable": ["us-east1"]}`, wait.Pending, "us-east1")
	wantFeature(t, "other", `{"resourceState": {"state": "ACTIVE"}, "membershipStates": {
		"projects/123456789012/locations/global/memberships/main-2": {"state": {"code": "OK"}},
		"projects/123456789012/locations/us-east1/memberships/main": {"state": {"code": "OK"}}}}`, wait.Pending, "no state for this membership")
	for _, name := range []string{"servicemesh", "configmanagement", "policycontroller"} {
		wantFeature(t, name, active("OK", "", ""), wait.Pending, "not reported yet")
	}
}

func TestMesh(t *testing.T) {
	mesh := func(code, controlPlane, rest string) string {
		return active(code, `"servicemesh": {`+rest+`"controlPlaneManagement": {"state": "`+controlPlane+`",
			"details": [{"code": "REVISION", "details": "asm-managed"}]}},`, "")
	}
	const noNodes = `"conditions": [{"code": "CLUSTER_HAS_ZERO_NODES", "details": "Add a node.", "severity": "ERROR"}],`
	wantFeature(t, "servicemesh", mesh("OK", "ACTIVE", `"dataPlaneManagement": {"state": "PROVISIONING"},`), wait.Ready)
	wantFeature(t, "servicemesh", mesh("OK", "PROVISIONING", ""), wait.Pending, "PROVISIONING: REVISION: asm-managed")
	wantFeature(t, "servicemesh", mesh("OK", "DISABLED", ""), wait.Pending, "MANAGEMENT_AUTOMATIC")
	wantFeature(t, "servicemesh", mesh("ERROR", "FAILED_PRECONDITION", noNodes), wait.Pending, "Add a node.", "As Google tells it.")
	wantFeature(t, "servicemesh", mesh("ERROR", "ACTIVE", ""), wait.Pending, "ERROR")
	wantFeature(t, "servicemesh", mesh("WARNING", "ACTIVE", noNodes), wait.Ready, "WARNING: As Google tells it.", "Add a node.")
}

func TestPolicyController(t *testing.T) {
	wantFeature(t, "policycontroller", active("OK", `"policycontroller": {"state": "ACTIVE"},`, ""), wait.Ready)
	wantFeature(t, "policycontroller", active("OK", `"policycontroller": {"state": "INSTALLING", "componentStates": {
		"audit": {"state": "ACTIVE"}, "admission": {"state": "CLUSTER_ERROR", "details": "0 of 1 Pods"}}},`, ""),
		wait.Pending, "INSTALLING: admission is CLUSTER_ERROR: 0 of 1 Pods", "!audit")
}

func TestConfigSync(t *testing.T) {
	const (
		git      = `{"configSync": {"git": {"syncRepo": "repo", "syncBranch": "new"}}}`
		oldGit   = `{"configSync": {"git": {"syncRepo": "repo", "syncBranch": "old"}}}`
		defaults = `{"configSync": {"git": {"syncRepo": "repo", "syncBranch": "new", "syncRev": "HEAD"}}}`
		oci      = `{"configSync": {"oci": {"syncRepo": "image"}}}`
		noSource = `{"configSync": {"enabled": true}}`
		off      = `{"configSync": {"enabled": false}}`
	)
	for _, test := range []struct {
		wanted, onCluster, install, sync string
		want                             wait.State
	}{
		{git, defaults, "CONFIG_SYNC_INSTALLED", "SYNCED", wait.Ready},
		{git, oldGit, "CONFIG_SYNC_INSTALLED", "SYNCED", wait.Pending},
		{git, git, "CONFIG_SYNC_PENDING", "SYNCED", wait.Pending},
		{git, git, "CONFIG_SYNC_INSTALLED", "PENDING", wait.Pending},
		{git, "null", "CONFIG_SYNC_INSTALLED", "NOT_CONFIGURED", wait.Pending},
		{oci, "null", "CONFIG_SYNC_INSTALLED", "", wait.Pending},
		{"null", git, "CONFIG_SYNC_INSTALLED", "NOT_CONFIGURED", wait.Pending},
		{noSource, noSource, "CONFIG_SYNC_INSTALLED", "NOT_CONFIGURED", wait.Ready},
		{noSource, noSource, "CONFIG_SYNC_INSTALLED", "ERROR", wait.Pending},
		{noSource, noSource, "CONFIG_SYNC_NOT_INSTALLED", "NOT_CONFIGURED", wait.Pending},
		{off, off, "CONFIG_SYNC_NOT_INSTALLED", "NOT_INSTALLED", wait.Ready},
		{"null", "null", "", "", wait.Pending},
	} {
		state := `"configmanagement": {"membershipSpec": ` + test.onCluster +
			`, "configSyncState": {"state": "` + test.install + `", "syncState": {"code": "` + test.sync + `"}}},`
		spec := `{"configmanagement": ` + test.wanted + `}`
		t.Run(test.install+" "+test.sync, func(t *testing.T) {
			wantFeature(t, "configmanagement", active("OK", state, `"membershipSpecs": {`+mainKey+`: `+spec+`},`), test.want)
			wantFeature(t, "configmanagement", active("OK", state, `"fleetDefaultMemberConfig": `+spec+`,`), test.want)
		})
	}
	wantFeature(t, "configmanagement", active("OK", `"configmanagement": {"configSyncState": {"syncState": {"code": "ERROR",
		"errors": [{"errorMessage": "KNV2004: cannot clone"}]}}},`, ""), wait.Pending, "ERROR: KNV2004: cannot clone")
}

func TestPolicyControllerNeedsItsContent(t *testing.T) {
	const bundle = `"policyContent": {"bundles": {"cis": {}}}`
	for _, test := range []struct {
		config, state, parts string
		want                 wait.State
		phrase               string
	}{
		{"", "ACTIVE", `"policyContentState": {"templateLibraryState": {"state": "INSTALLING"}}`, wait.Pending, "ACTIVE, but the template library is INSTALLING"},
		{"", "ACTIVE", `"policyContentState": {"bundleStates": {"cis": {"state": "INSTALLING"}}}`, wait.Pending, "bundle cis is INSTALLING"},
		{"", "ACTIVE", `"policyContentState": {"referentialSyncConfigState": {"state": "UPDATING"}}`, wait.Pending, "referential"},
		{"", "ACTIVE", `"componentStates": {"mutation": {"state": "INSTALLING"}}`, wait.Pending, "mutation is INSTALLING"},
		{"", "ACTIVE", `"componentStates": {"mutation": {"state": "NOT_INSTALLED"}}`, wait.Ready, ""},
		{`"mutationEnabled": true`, "ACTIVE", `"componentStates": {"mutation": {"state": "NOT_INSTALLED"}}`, wait.Pending, "mutation"},
		{`"policyContent": {"templateLibrary": {"installation": "ALL"}}`, "ACTIVE", `"policyContentState": {}`, wait.Pending, "library is not reported yet"},
		{bundle, "ACTIVE", `"policyContentState": {}`, wait.Pending, "bundle cis is not reported yet"},
		{bundle, "ACTIVE", `"policyContentState": {"bundleStates": {"cis": {"state": "ACTIVE"}, "pci": {"state": "NOT_INSTALLED"}}}`, wait.Ready, ""},
		{`"installSpec": "INSTALL_SPEC_SUSPENDED"`, "SUSPENDED", `"policyContentState": {}`, wait.Ready, "as configured"},
		{`"installSpec": "INSTALL_SPEC_ENABLED"`, "SUSPENDED", `"policyContentState": {}`, wait.Pending, "SUSPENDED"},
	} {
		state := `"policycontroller": {"state": "` + test.state + `", ` + test.parts + `},`
		spec := `"membershipSpecs": {` + mainKey + `: {"policycontroller": {"policyControllerHubConfig": {` + test.config + `}}}},`
		wantFeature(t, "policycontroller", active("OK", state, spec), test.want, test.phrase)
	}
}

func TestConfigManagementNeedsThePolicyControllerThatItInstalls(t *testing.T) {
	for deployment, want := range map[string]wait.State{"PENDING": wait.Pending, "ERROR": wait.Pending, "INSTALLED": wait.Ready, "NOT_INSTALLED": wait.Ready} {
		wantFeature(t, "configmanagement", active("OK", `"configmanagement": {"configSyncState": {"syncState": {"code": "SYNCED"}},
			"policyControllerState": {"deploymentState": {"gatekeeperAudit": "`+deployment+`"}}},`, ""), want)
	}
}

func TestAStatusThatIsOlderThanTheChangeIsPending(t *testing.T) {
	specs := func(spec string) string { return `"membershipSpecs": {` + mainKey + `: {` + spec + `}},` }
	git := func(fields string) string { return `"configSync": {"git": {"syncRepo": "repo"` + fields + `}}` }
	for _, test := range []struct {
		wanted, onCluster string
		want              wait.State
		phrase            string
	}{
		{`"version": "1.2"`, `"version": "1.1"`, wait.Pending, "still at version 1.1, want 1.2"},
		{`"version": "1.2"`, `"version": "1.2"`, wait.Ready, ""},
		{``, `"version": "1.1"`, wait.Ready, ""},
		{`"version": "1.2", "management": "MANAGEMENT_AUTOMATIC"`, `"version": "1.3"`, wait.Ready, ""},
		{git(`, "secretType": "ssh"`), git(`, "secretType": "none"`), wait.Pending, "previous source"},
		{git(`, "gcpServiceAccountEmail": "new"`), git(`, "gcpServiceAccountEmail": "old"`), wait.Pending, "previous source"},
		{`"configSync": {"sourceFormat": "unstructured"}`, `"configSync": {"sourceFormat": "hierarchy"}`, wait.Pending, "previous source"},
		{`"configSync": {"enabled": false}`, git(""), wait.Pending, "not turned off"},
		{`"policyController": {"enabled": true}`, ``, wait.Pending, "Policy Controller"},
		{`"hierarchyController": {"enabled": true}`, ``, wait.Pending, "Hierarchy Controller"},
	} {
		state := `"configmanagement": {"membershipSpec": {` + test.onCluster + `}, "configSyncState": {"syncState": {"code": "SYNCED"}}},`
		wantFeature(t, "configmanagement", active("OK", state, specs(`"configmanagement": {`+test.wanted+`}`)), test.want, test.phrase)
	}
	wantFeature(t, "configmanagement", active("OK", `"configmanagement": {"operatorState": {"deploymentState": "PENDING"},
		"configSyncState": {"syncState": {"code": "SYNCED"}}},`, ""), wait.Pending, "operator is PENDING")

	for config, phrase := range map[string]string{
		`"installSpec": "INSTALL_SPEC_SUSPENDED"`: "ACTIVE, want SUSPENDED",
		`"mutationEnabled": true`:                 "mutation is not reported yet",
	} {
		spec := specs(`"policycontroller": {"policyControllerHubConfig": {` + config + `}}`)
		wantFeature(t, "policycontroller", active("OK", `"policycontroller": {"state": "ACTIVE"},`, spec), wait.Pending, phrase)
	}
	for controlPlane, want := range map[string]wait.State{"ACTIVE": wait.Pending, "DISABLED": wait.Ready} {
		state := `"servicemesh": {"controlPlaneManagement": {"state": "` + controlPlane + `"}},`
		wantFeature(t, "servicemesh", active("OK", state, specs(`"mesh": {"management": "MANAGEMENT_NOT_INSTALLED"}`)), want)
	}
}
