// Package testreads lists, for each Google API, a cheap read with no side effects that shows whether the API serves a
// project. It imports no client, so that scan can use it too.
//
// The list is data, in reads.txt. "go generate ./internal/gcp/resource" writes it from Google's discovery documents.
package testreads

import (
	_ "embed"
	"slices"
	"strings"
)

//go:embed reads.txt
var table string

// Words in the last column of the table.
const (
	// CoreMark is for the APIs that the other Google gates use. Their reads are in the access package.
	CoreMark = "core"
	// SetupMark is for the reads that have NeedsSetup.
	SetupMark = "needs-setup"
)

// Read is the test read of one API.
type Read struct {
	// Template is the path and query from the API's root, with {project} for the project. It is empty for a core API.
	Template string
	// NeedsSetup says that the API refuses the read until something has been created in the project, which may come
	// after the gate.
	NeedsSetup bool
}

// Of returns the test read of an API such as redis.googleapis.com.
func Of(service string) (Read, bool) {
	name, isGoogle := strings.CutSuffix(service, ".googleapis.com")
	_, rest, found := strings.Cut(table, "\n"+name+"\t")
	if !isGoogle || !found {
		return Read{}, false
	}
	line, _, _ := strings.Cut(rest, "\n")
	columns := strings.Split(line, "\t")
	if columns[0] == CoreMark {
		return Read{}, true
	}
	return Read{Template: columns[0], NeedsSetup: slices.Contains(columns, SetupMark)}, true
}

// Has reports whether an API such as redis.googleapis.com has a test read.
func Has(service string) bool {
	_, found := Of(service)
	return found
}

// Services lists the APIs that have a test read, by names such as redis.googleapis.com.
func Services() []string {
	var services []string
	for line := range strings.Lines(table) {
		if name, _, isRead := strings.Cut(line, "\t"); isRead {
			services = append(services, name+".googleapis.com")
		}
	}
	return services
}
