// Package objects has the probes that wait for Kubernetes objects to be ready or gone: one by name, those
// that a selector matches, or all those in a manifest.
//
// Objects, Manifest and Gone each make an Observer. Its track.Set keeps the objects current, and has the
// judge turn each one into a result. A summary of the results becomes the verdict, and package workload adds
// the cause.
package objects
