package status

import "terraform-provider-readiness/internal/wait"

func byConvention(o object) wait.Verdict {
	all := o.conditions()
	if stalled := all.find("Stalled"); stalled.isTrue() && !stalled.olderThan(o.generation) {
		return stalled.verdict(wait.Failed)
	}
	for _, kind := range []string{"Ready", "Available"} {
		if c := all.find(kind); c.present {
			return c.expect(isTrue, o.generation)
		}
	}
	return wait.Pendingf("the built-in rules cannot tell from its status; set conditions or ready_when")
}
