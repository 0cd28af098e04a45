// Package apiserver is an authenticated transport to one Kubernetes API server. It also checks
// that the server is ready, and says what its failures mean.
package apiserver
