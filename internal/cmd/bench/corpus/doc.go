// Package corpus scores the built-in status rules on a file of labelled Kubernetes objects, and on a file of
// recorded watch events. Both have one JSON object a line.
//
// A labelled object has an "id", "built_in" (whether the kind is one of Kubernetes' own), a "label" and the
// "object". Healthy, Progressing, Degraded and Missing are the labels that are scored; Suspended and Unknown
// are ignored.
//
// An event has a "case" (one cluster), a "step" (one change), a "time" in Unix seconds, a "type" (DELETED
// removes the object), the "object", and "truth": {"works": true, false or null}, which says whether the
// wanted result existed then. An event that does not work must not be ready. An object that ends a step
// working must end it ready, and must not have failed during it.
package corpus
