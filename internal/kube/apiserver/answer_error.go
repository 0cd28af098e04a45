package apiserver

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// HintCause marks a cause in a 403's Status whose message replaces the hint about RBAC. A Source's
// transport adds it when the cloud's IAM refused the request.
const HintCause metav1.CauseType = "ReadinessHint"

// StatusError parses an error response. Only a Status is quoted, since an error page from a
// proxy could echo the request's headers.
func StatusError(code int, body []byte) *apierrors.StatusError {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Kind != "Status" {
		status = metav1.Status{Status: metav1.StatusFailure, Message: http.StatusText(code)}
		if checks := failingChecks(body); len(checks) > 0 {
			status.Message = "failing checks: " + wait.SomeOf(checks, 3)
		} else if phase := startingOrStopping().Find(body); phase != nil {
			status.Message = string(phase)
		}
	}
	status.Code = int32(code)
	// A token must be redacted before a long message is cut, which could leave half of it.
	status.Message = input.Redact(status.Message)
	return &apierrors.StatusError{ErrStatus: status}
}

// startingOrStopping matches the 429s that a server sends briefly while it starts or stops.
var startingOrStopping = input.LazyRegexp(`storage is \(re\)initializing|apiserver hasn't been fully initialized|apiserver is shutting down`)

// IsStartingOrStopping reports whether the body of a failed /readyz says that the server has not
// finished starting, or is shutting down. Other checks, such as etcd's, can fail on a running server.
func IsStartingOrStopping(body []byte) bool {
	return startingOrStopping().Match(body) || slices.ContainsFunc(failingChecks(body), func(name string) bool {
		return strings.HasPrefix(name, "poststarthook/") || name == "autoregister-completion" || name == "shutdown"
	})
}

var failingCheck = input.LazyRegexp(`(?m)^\[-\](\S+) failed`)

func failingChecks(body []byte) []string {
	var names []string
	for _, match := range failingCheck().FindAllSubmatch(body, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// JudgeAnswer returns the verdict for an error response, from its code and body.
func JudgeAnswer(host, path string, code int, body []byte) wait.Verdict {
	return JudgeStatus(host, path, StatusError(code, body).ErrStatus, false)
}

// JudgeStatus returns the verdict for an error response. acceptedBefore says that
// this server has accepted the connection's credentials earlier.
func JudgeStatus(host, path string, status metav1.Status, acceptedBefore bool) wait.Verdict {
	message := wait.OneLine(status.Message)
	switch status.Code {
	case http.StatusUnauthorized:
		if acceptedBefore {
			return wait.Deniedf("%s no longer accepts the credential (401 Unauthorized): it worked earlier and has probably expired", host).
				Hintf("Use a source that can renew it: a gke block, an exec block, or a kubeconfig with a plugin.")
		}
		return wait.Deniedf("%s rejected the credentials (401 Unauthorized)", host).
			Hintf("Check that they are for this cluster. A fixed token in a saved plan or in state may have expired since: a gke or exec block gets a new one.")
	case http.StatusForbidden:
		verdict := wait.Deniedf("%s refuses %s (403): %s", host, path, message)
		if hint, ok := apierrors.StatusCause(&apierrors.StatusError{ErrStatus: status}, HintCause); ok {
			return verdict.Hintf("%s", wait.OneLine(hint.Message))
		}
		if status.Kind != "Status" {
			return verdict.Hintf("That answer is from a gateway or a firewall, and not from the API server. Check whom it lets through.")
		}
		if strings.Contains(message, `"system:anonymous"`) {
			return verdict.Hintf("No credentials were sent. Set token, exec, or client_certificate and client_key.")
		}
		return verdict.Hintf("Grant that to this identity with a Role or ClusterRole and its binding.")
	case http.StatusTooManyRequests:
		if phase := startingOrStopping().FindString(message); phase != "" {
			return wait.Pendingf("%s answers 429 for %s: %s", host, path, phase)
		}
		verdict := wait.Pendingf("%s asks for fewer requests (429)", host).Hintf("Raise poll_interval, or lower -parallelism.")
		verdict.Pacing.Throttled = true
		return verdict
	default:
		return wait.Pendingf("%s answers %d for %s: %s", host, status.Code, path, message)
	}
}
