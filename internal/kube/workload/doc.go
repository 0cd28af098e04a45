// Package workload finds out why an object is not ready when its own status does not say: from its Pods, their
// claims, and warning Events.
//
// Diagnose does so once, for a live reason, a refresh or a final error. A Monitor repeats it during a wait.
package workload
