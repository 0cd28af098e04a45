// Package resource waits for anything that a Google API can GET: a resource, a job or a list.
//
// [Locate] turns a Terraform id, a URL or a full resource name into a [Target]. A [Probe] reads the
// target and judges it by the user's CEL expressions, or else by the built-in [Criteria] for its kind.
//
// The built-in rules are data, in kinds.txt. The program in gen writes that file from
// Google's discovery documents and from its own list of written rules.
package resource

//go:generate go run ./gen kinds.txt ../testreads/reads.txt
