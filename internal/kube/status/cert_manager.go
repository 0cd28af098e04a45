package status

import (
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// certificate judges a cert-manager Certificate. It stays ready during a renewal, since the present
// certificate still works.
func certificate(o object) wait.Verdict {
	all := o.conditions()
	verdict := all.allTrue(o.generation, "Ready")
	issuing := all.find("Issuing")
	if verdict.State == wait.Ready && mayBeTemporary(o, issuing) {
		verdict = wait.Pendingf("its Secret may hold a temporary certificate: %s", issuing)
	}
	switch {
	case verdict.State == wait.Ready, !issuing.isFalse(), issuing.olderThan(o.generation):
		return verdict
	case isRefusedName(issuing.Message):
		return issuing.verdict(wait.Failed).Hintf("The certificate authority will not issue for these names. Correct them, or use another issuer.")
	default:
		return issuing.verdict(wait.Pending).Hintf("cert-manager tries again after an hour or more. Fix the cause, then run `cmctl renew`.")
	}
}

// mayBeTemporary reports whether Ready may be about the self-signed certificate that cert-manager can store
// until the real one is issued. It does so for the first certificate, and again if the Secret is lost.
func mayBeTemporary(o object, issuing Condition) bool {
	if !issuing.present || issuing.Reason == "Renewing" {
		return false
	}
	return !o.status.has("revision") || issuing.isTrue() && issuing.Reason != "ManuallyTriggered"
}

// isRefusedName looks for an authority's refusal of the names in a request: the error types of RFC 8555, and Vault's wording.
func isRefusedName(message string) bool {
	refusals := []string{"acme:error:rejectedIdentifier", "acme:error:unsupportedIdentifier", "acme:error:caa", "not allowed by this role"}
	return slices.ContainsFunc(refusals, func(refusal string) bool { return strings.Contains(message, refusal) }) ||
		strings.Contains(message, "Failed to create Order") && strings.Contains(message, "acme:error:malformed")
}

func certificateRequest(o object) wait.Verdict {
	all := o.conditions()
	for _, conditionType := range []string{"Denied", "InvalidRequest"} {
		if rejection := all.find(conditionType); rejection.isTrue() {
			return rejection.verdict(wait.Failed)
		}
	}
	if ready := all.find("Ready"); ready.isFalse() && ready.Reason == "Failed" {
		return ready.verdict(wait.Failed)
	}
	return all.allTrue(o.generation, "Ready")
}
