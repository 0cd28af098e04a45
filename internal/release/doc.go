// Package release holds no code. Its tests check what a user receives: the archives, each way to
// install, the oldest supported CLIs, the examples and the make targets.
package release
