// Gen writes two tables from the discovery documents in the google.golang.org/api module: the built-in rules of
// readiness_google_resource, and the test reads of readiness_google_access.
//
// It derives a rule for each kind of resource from its schema, and a read for each API from its methods. It uses a
// written rule or read where there is one. One that names a path, field or enum value that the documents do not have
// is an error.
//
// After updating that module or changing a rule, run
//
//	go generate ./internal/gcp/resource
//
// and review the changes to kinds.txt and reads.txt.
package main
