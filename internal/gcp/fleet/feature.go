package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// feature is a fleet feature. Its maps are keyed by the memberships' names.
type feature struct {
	ResourceState struct{ State string }
	Unreachable   []string

	MembershipStates         map[string]featureState
	MembershipSpecs          map[string]featureSpec
	FleetDefaultMemberConfig featureSpec
}

type featureSpec struct {
	ConfigManagement *configManagementSpec
	PolicyController *policyControllerSpec
	Mesh             meshSpec
}

// featureState is the state of a feature on one cluster.
type featureState struct {
	State struct{ Code, Description string }

	ServiceMesh      meshState
	ConfigManagement *configManagementState
	PolicyController policyControllerState
	IdentityService  *struct{ State, FailureReason string }
}

// judgeFeature says whether a feature works on the membership's cluster.
func judgeFeature(name string, f feature, membership Membership) wait.Verdict {
	what := "feature " + name
	switch state := f.ResourceState.State; state {
	case "ACTIVE":
	case "DISABLING":
		return wait.Failedf("%s is being disabled (DISABLING)", what)
	default:
		return wait.Pendingf("%s is %s", what, stateName(state))
	}

	var verdicts []wait.Verdict
	for _, key := range slices.Sorted(maps.Keys(f.MembershipStates)) {
		if membership.matchesKey(key) {
			spec := cmp.Or(f.MembershipSpecs[key], f.FleetDefaultMemberConfig)
			verdicts = append(verdicts, judgeOnCluster(name, f.MembershipStates[key], spec))
		}
	}
	switch {
	case verdicts != nil:
		return wait.All(verdicts...)
	case len(f.Unreachable) > 0:
		return wait.Pendingf("%s has no state for this membership: %s could not be reached", what, wait.OneLine(strings.Join(f.Unreachable, ", ")))
	default:
		return wait.Pendingf("%s has no state for this membership yet", what).
			Hintf("Check that a google_gke_hub_feature_membership, or the feature's fleet_default_member_config, turns it on for this cluster.")
	}
}

func judgeOnCluster(name string, s featureState, spec featureSpec) wait.Verdict {
	summary := withDetails("feature "+name+" reports "+stateName(s.State.Code), s.State.Description)
	var component wait.Verdict
	switch {
	case name == "servicemesh":
		component = s.ServiceMesh.judge(spec.Mesh)
	case name == "configmanagement":
		component = s.ConfigManagement.judge(spec.ConfigManagement)
	case name == "policycontroller":
		component = s.PolicyController.judge(*cmp.Or(spec.PolicyController, &policyControllerSpec{}))
	case s.IdentityService != nil && s.IdentityService.State != "OK":
		component = wait.Pendingf("%s", withDetails("Identity Service is "+stateName(s.IdentityService.State), s.IdentityService.FailureReason))
	case s.State.Code == "OK":
		return wait.Readyf("feature %s reports OK", name)
	default:
		return wait.Pendingf("%s", summary)
	}

	switch {
	case s.State.Code == "OK" && component.State == wait.Ready:
		return component
	case s.State.Code == "OK":
		component.Detail = summary
		return component
	case s.State.Code == "WARNING" && component.State == wait.Ready:
		// A warning, such as one about a deprecated setting, can last for as long as the cluster does.
		return component.Warnf("The fleet %s.", strings.TrimSuffix(summary, "."))
	default:
		// ERROR is not final: features report it while a new cluster has no nodes, or a grant is propagating.
		return wait.All(component, wait.Pendingf("%s", summary))
	}
}

func stateName(state string) string { return cmp.Or(wait.OneLine(state), "not reported yet") }

// withDetails adds Google's own explanations to a reason.
func withDetails(reason string, details ...string) string {
	details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" })
	if len(details) == 0 {
		return reason
	}
	return reason + ": " + wait.OneLine(strings.Join(slices.Compact(details), "; "))
}
