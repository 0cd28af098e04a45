// Package track keeps a set of Kubernetes objects current by reads and watches, and says when it may have
// missed a change. It knows no kind and no verdict: the caller's Interpreter turns each object into the
// value that is kept.
//
// A Set divides its objects into batches, which are read together. It reads a batch, opens a stream of
// watch events from the version that it read, and from then on applies those events.
//
// A watch can die with no sign, so the values after Set.Update may be out of date. Three things make up for that:
//
//   - Set.Verify reads every object again. A caller does so before it acts on the values.
//   - An entry holds the version that was last read and the version that its watch has reached. If a read is ahead
//     and the watch does not follow, Set.CatchUp reports a gap: what happened between the two versions is unknown.
//   - Set.Resync reads again the objects that the caller is waiting on, so a dead watch delays it only briefly.
//
// A silent watch can hide only what polling would miss too. An object that is created and deleted between two reads
// leaves no version to compare. And after a second silent watch the objects are polled, with no more gaps reported,
// because an object that keeps changing would otherwise never count as stable.
package track
