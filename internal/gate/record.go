package gate

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-readiness/internal/wait"
)

// The keys of a resource's private state. Both are part of the released state format.
const (
	privateWriteOnly = "write_only"
	privateLifecycle = "lifecycle"
)

// record is what a resource keeps in private state, where a change plans nothing. It is also how a refresh
// tells the plan what it found. A saved plan holds it, so the apply comes to the same decision.
type record struct {
	// FullName is Env.FullName at the time of the last apply. It is nil until it has been known once.
	FullName *string `json:"full_name,omitempty"`
	// Instance is the one that the gate passed on.
	Instance wait.Instance `json:"instance,omitzero"`
	// Replaced says that a refresh has found that instance gone, or another in its place.
	Replaced bool `json:"replaced,omitempty"`
	// FoundReady says that the gate has never passed, and that the last refresh found its target ready.
	FoundReady bool `json:"found_ready,omitempty"`
	// KeptOutputs names the outputs that a gate which has never passed has read, and that a plan may count on.
	KeptOutputs []string `json:"kept_outputs,omitempty"`
	// WaitOwed says that ready is true only because a saved plan promised it, and the apply skipped the wait.
	WaitOwed bool `json:"wait_owed,omitempty"`

	// writeOnly says whether the gate was given a write-only argument, which a refresh has no other way to know.
	// It is nil in state from 0.1.0.
	writeOnly *bool
}

// privateState is the framework's type for private state, which cannot be imported.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func readRecord(ctx context.Context, private privateState) record {
	var r record
	// GetKey fails only for a reserved key.
	lifecycle, _ := private.GetKey(ctx, privateLifecycle)
	_ = json.Unmarshal(lifecycle, &r) // State from before 0.3.0 has none.
	mark, _ := private.GetKey(ctx, privateWriteOnly)
	if given, err := strconv.ParseBool(string(mark)); err == nil {
		r.writeOnly = &given
	}
	return r
}

func (r record) save(ctx context.Context, private privateState) diag.Diagnostics {
	lifecycle, _ := json.Marshal(r) // Strings and booleans always encode.
	diags := private.SetKey(ctx, privateLifecycle, lifecycle)
	if r.writeOnly != nil {
		diags.Append(private.SetKey(ctx, privateWriteOnly, strconv.AppendBool(nil, *r.writeOnly))...)
	}
	return diags
}
