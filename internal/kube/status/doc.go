// Package status decides whether a Kubernetes object is ready. It does no I/O, reads no clock, and does
// not change an object.
//
// UserRule.Evaluate takes these steps:
//
//  1. An object that is being deleted, or whose status names an older generation, is pending (freshness.go).
//  2. The user's rule decides, or else the kind's: kinds.go lists Kubernetes' own, and operators.go those of
//     popular operators. Any other kind is judged by the conventions in convention.go.
//  3. A few kinds are ready only if other objects agree (related.go). The rule names those, and the caller reads them.
//  4. A status that names no generation, and was written before the spec, is pending for a while (freshness.go).
//
// Judge takes the first two steps, which need only the object.
//
// An object is decoded JSON, as in an unstructured.Unstructured, with its apiVersion and kind.
// Reasons do not name the object, and never contain a Secret's data.
package status
