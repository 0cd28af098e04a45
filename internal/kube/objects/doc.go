// Package objects waits for Kubernetes objects to be ready or gone: one by name, those that a
// selector matches, or all those in a manifest.
//
// Objects, Manifest and Gone each make an Observer, which is the probe. Behind it, a tracker
// keeps one result for each object. It reads the objects in batches, opens a stream of watch
// events from the version that it read, and judges each event's object. A summary of the results
// becomes the verdict. Before a gate passes, every object is read again, so a watch that has
// silently stopped can delay a pass but never cause one.
package objects
