// Package workload finds out why an object is not ready when its own status does not say: from its Pods, their
// claims, the other objects that it owns, and warning Events.
//
// Diagnose does so once, for a live reason, a refresh or a final error. A Monitor repeats it during a wait.
// An ImageWatch finds the Pods whose image will never be pulled.
package workload
