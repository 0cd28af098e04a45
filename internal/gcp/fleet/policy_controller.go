package fleet

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

type policyControllerSpec struct {
	PolicyControllerHubConfig struct {
		InstallSpec     string
		MutationEnabled bool
		PolicyContent   struct {
			Bundles         map[string]struct{}
			TemplateLibrary struct{ Installation string }
		}
	}
}

// partState is the state of a component of Policy Controller, or of some of its content.
type partState struct{ State, Details string }

type policyControllerState struct {
	State              string
	ComponentStates    map[string]partState
	PolicyContentState struct {
		TemplateLibraryState       partState
		ReferentialSyncConfigState partState
		BundleStates               map[string]partState
	}
}

// judge returns the verdict for Policy Controller. It is ACTIVE before the templates are installed that constraints
// need, so its parts are checked too.
func (s policyControllerState) judge(spec policyControllerSpec) wait.Verdict {
	summary := "Policy Controller is " + stateName(s.State)
	// SUSPENDED, DETACHED and NOT_INSTALLED are states that the configuration can ask for.
	wanted := strings.TrimPrefix(spec.PolicyControllerHubConfig.InstallSpec, "INSTALL_SPEC_")
	if slices.Contains([]string{"SUSPENDED", "DETACHED", "NOT_INSTALLED"}, wanted) {
		if s.State != wanted {
			return wait.Pendingf("%s, want %s", summary, wanted)
		}
		return wait.Readyf("%s, as configured", summary)
	}
	unfinished := s.unfinishedParts(spec)
	switch {
	case s.State != "ACTIVE":
		return wait.Pendingf("%s", withDetails(summary, unfinished...))
	case len(unfinished) > 0:
		return wait.Pendingf("%s, but %s", summary, strings.Join(unfinished, "; "))
	default:
		return wait.Readyf("%s", summary)
	}
}

// unfinishedParts describes each part that is not ACTIVE. One that is not installed counts only if spec asks for it.
func (s policyControllerState) unfinishedParts(spec policyControllerSpec) []string {
	config := spec.PolicyControllerHubConfig
	var unfinished []string
	check := func(name string, part partState, wanted bool) {
		absent := slices.Contains([]string{"", "LIFECYCLE_STATE_UNSPECIFIED", "NOT_INSTALLED"}, part.State)
		if part.State != "ACTIVE" && (wanted || !absent) {
			unfinished = append(unfinished, withDetails(name+" is "+stateName(part.State), part.Details))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.ComponentStates)) {
		if name != "mutation" {
			check(name, s.ComponentStates[name], false)
		}
	}
	check("mutation", s.ComponentStates["mutation"], config.MutationEnabled)
	content := s.PolicyContentState
	check("the template library", content.TemplateLibraryState, config.PolicyContent.TemplateLibrary.Installation == "ALL")
	check("the referential sync configuration", content.ReferentialSyncConfigState, false)

	bundles := slices.AppendSeq(slices.Collect(maps.Keys(content.BundleStates)), maps.Keys(config.PolicyContent.Bundles))
	slices.Sort(bundles)
	for _, name := range slices.Compact(bundles) {
		_, wanted := config.PolicyContent.Bundles[name]
		check("bundle "+name, content.BundleStates[name], wanted)
	}
	return unfinished
}
