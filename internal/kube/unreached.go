package kube

import (
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// Unreached reports whether a verdict says that there may be no route to the API server.
func Unreached(verdict wait.Verdict) bool { return strings.Contains(verdict.Hint, routeHint) }
