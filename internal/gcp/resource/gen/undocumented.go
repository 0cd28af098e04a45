package main

import (
	"path"

	"terraform-provider-readiness/internal/gcp/resource"
)

// undocumented is a kind that hashicorp/google creates in an API version that has no document in the module. Its name
// and fields are those in that provider's reference, and cannot be verified here.
type undocumented struct {
	api, version string
	parents      []string
	// names follow the parent.
	names []string
	// With no checks, the kind is ready when it exists.
	checks []resource.Check
}

var (
	anyContainer = list{"folders/*", "organizations/*", "projects/*"}
	secOps       = list{"projects/*/locations/*/instances/*"}
)

var undocumentedKinds = []undocumented{
	{api: "iam", version: "v3", parents: anyContainer, names: list{"locations/*/accessPolicies/*", "locations/*/policyBindings/*"}},
	{api: "iam", version: "v3", parents: list{"organizations/*"}, names: list{"locations/*/principalAccessBoundaryPolicies/*"}},
	{
		api: "securitycenter", version: "v2", parents: anyContainer,
		names: list{"locations/*/bigQueryExports/*", "locations/*/muteConfigs/*", "locations/*/notificationConfigs/*"},
	},
	{
		api: "memorystore", version: "v1", parents: list{"projects/*"}, names: list{"locations/*/instances/*"},
		checks: checks{ends("state", list{"ACTIVE"}, "DELETING"), usableKey},
	},
	{api: "storage", version: "v2", parents: anyContainer, names: list{"locations/*/intelligenceConfig"}},
	{
		api: "chronicle", version: "v1", parents: secOps,
		names: list{
			"customLists/*", "dashboardCharts/*", "dataAccessLabels/*", "dataAccessScopes/*", "dataTables/*",
			"dataTables/*/dataTableRows/*", "environmentGroups/*", "environments/*", "findingsRefinements/*",
			"nativeDashboards/*", "referenceLists/*", "soarDomains/*", "soarNetworks/*", "watchlists/*",
		},
	},
	{api: "chronicle", version: "v1", parents: secOps, names: list{"rules/*"}, checks: checks{ends("compilationState", list{"SUCCEEDED", unset}, "FAILED")}},
}

// undocumentedLines returns the table's lines for the undocumented kinds, by API.
func undocumentedLines() map[string][]line {
	byAPI := map[string][]line{}
	for _, kind := range undocumentedKinds {
		rule := encode(&resource.Criteria{Checks: kind.checks})
		for _, parent := range kind.parents {
			for _, name := range kind.names {
				byAPI[kind.api] = append(byAPI[kind.api], line{path.Join(parent, name), []string{kind.version}, rule})
			}
		}
	}
	return byAPI
}
