// Package report holds the benchmark's arithmetic, and writes its results.
package report
