// Package status decides whether a Kubernetes object is ready, from its content alone. It does no
// I/O, reads no clock, and neither copies nor changes an object.
//
// Kubernetes' own kinds have rules in kinds.go, and the kinds of popular operators in
// operators.go. Any other kind is judged by the conventions in convention.go. A user's UserRule can
// replace all of those.
//
// An object is decoded JSON, as in an unstructured.Unstructured, with its apiVersion and kind.
// Reasons do not name the object, and never contain a Secret's data.
package status
