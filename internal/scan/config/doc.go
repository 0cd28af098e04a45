// Package config reads Terraform and OpenTofu modules, and builds the graph of what depends on what.
//
// It evaluates no function and runs no loop. It only follows references, so the work is bounded by
// the size of the files. Blocks and values know where they are written, so that rules can edit them.
package config
