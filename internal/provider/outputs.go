package provider

import (
	"context"

	"terraform-provider-readiness/internal/wait"
)

// withOutputs turns what a probe finds into a gate's outputs.
func withOutputs[Found, Out any](probe wait.Probe[Found], outputs func(Found) Out) wait.Probe[Out] {
	return func(ctx context.Context) (Out, wait.Verdict) {
		found, verdict := probe(ctx)
		return outputs(found), verdict
	}
}

// nullIfEmpty is for an output that a target need not have.
func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
