package main

import (
	"slices"

	"terraform-provider-readiness/internal/gcp/resource"
)

// disabledFields are the booleans that take a resource out of use, whatever its state says.
var disabledFields = []string{"disabled", "suspended", "paused", "deactivated", "archived", "invalid"}

// readyWhileDisabled are the kinds that only stop acting while they are disabled. Nothing that refers to one fails, so
// it is as ready as its configuration lets it be. Any other kind is pending while it is disabled.
var readyWhileDisabled = []override{
	{api: "bigquerydatatransfer", collections: list{"transferConfigs"}},
	{api: "cloudbuild", collections: list{"triggers"}},
	{api: "clouddeploy", collections: list{"automations", "deployPolicies"}},
	{api: "compute", collections: list{"firewalls"}},
	{api: "dataform", collections: list{"releaseConfigs", "workflowConfigs"}},
	{api: "dialogflow", collections: list{"webhooks"}},
	{api: "logging", collections: list{"exclusions", "metrics", "sinks"}},
	{api: "monitoring", collections: list{"uptimeCheckConfigs"}},
	{api: "networksecurity", collections: list{"firewallEndpointAssociations"}},
	{api: "securesourcemanager", collections: list{"branchRules", "hooks"}},
}

// addDisabledChecks adds the kind's disabledFields to its rule, be that derived or written.
func addDisabledChecks(rule *resource.Criteria, r read) {
	staysReady := slices.ContainsFunc(readyWhileDisabled, func(o override) bool { return o.covers(r) })
	for _, field := range filter(disabledFields, r.isBool) {
		if staysReady {
			rule.WarnIfTrue = append(rule.WarnIfTrue, field)
		} else {
			rule.Checks = append(slices.Clip(rule.Checks), is(field, unset))
		}
	}
}
