// Package scan finds the waits that a gate can replace and likely races, and works out the edits that correct them.
//
// Package config builds a dependency graph for each root module. Each rule has a file here that reads that graph and
// returns advice: gates to add, a wait to remove, blocks to order and text to edit. The planner looks at all advice
// together and decides what is safe. The writer turns any part of the plan into text edits, from which the
// suggestions, the diff and the fixes all come. Nothing runs, and nothing uses the network.
package scan
