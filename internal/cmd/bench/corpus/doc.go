// Package corpus scores the built-in status rules on a file of labelled Kubernetes objects.
//
// The file has one JSON object a line, with an "id", "built_in" (whether the kind is one of
// Kubernetes' own), a "label" and the "object". Healthy, Progressing, Degraded and Missing are
// the labels that are scored; Suspended and Unknown are ignored.
package corpus
