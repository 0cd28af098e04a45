package status

import "terraform-provider-readiness/internal/wait"

var crossplaneProviderRules = map[string]kindRule{
	"ClusterProviderConfig": exists,
	"ProviderConfig":        exists,
	"ProviderConfigUsage":   exists,
	"StoreConfig":           exists,
}

func (o object) isCrossplaneResource() bool {
	return o.spec.has("forProvider") || o.status.has("atProvider") || o.spec.has("compositionRef") || o.spec.has("crossplane")
}

// crossplaneResource needs Synced as well as Ready, because Ready stays True while a change cannot be
// applied.
func crossplaneResource(o object) wait.Verdict {
	all := o.conditions()
	for _, conditionType := range []string{"Synced", "LastAsyncOperation", "AsyncOperation"} {
		if c := all.find(conditionType); c.present && (!c.isTrue() || conditionType == "Synced" && c.olderThan(o.generation)) {
			return c.expect(isTrue, o.generation)
		}
	}
	// UpdateRestricted means that its management policies allow no update, so none will come.
	if upToDate := all.find("UpToDate"); upToDate.isFalse() && upToDate.Reason != "UpdateRestricted" {
		return upToDate.verdict(wait.Pending)
	}
	return all.allTrue(o.generation, "Ready")
}

// compositeResourceDefinition also waits for the claim's CRD, if the definition offers one.
func compositeResourceDefinition(o object) wait.Verdict {
	if o.spec.has("claimNames") {
		return requires("Established", "Offered")(o)
	}
	return requires("Established")(o)
}

// crossplanePackage also checks that the status is about the package in the spec, since older releases
// report no generation.
func crossplanePackage(o object) wait.Verdict {
	verdict := requires("Installed", "Healthy")(o)
	current, want := o.status.text("currentIdentifier"), o.spec.text("package")
	if verdict.State == wait.Ready && current != "" && want != "" && current != want {
		return wait.Pendingf("its status is about package %s, not %s", wait.OneLine(current), wait.OneLine(want))
	}
	return verdict
}
