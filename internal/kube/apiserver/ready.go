package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-readiness/internal/wait"
)

// forbiddenHold is how long a 403 on /readyz is taken to mean that the server is starting. A
// starting server refuses requests until it has loaded its RBAC rules.
const forbiddenHold = 5 * time.Second

// forbiddenPoll is the pause between two tries during forbiddenHold.
const forbiddenPoll = 250 * time.Millisecond

var (
	// ErrNotReady is in the chain of a ReadyCheck's error when /readyz itself reports a failure.
	ErrNotReady = errors.New("the API server is not ready")
	// ErrNotAPIServer is in the chain when the answers are not those of an API server, as with
	// a login page or a gateway that has lost its route.
	ErrNotAPIServer = errors.New("the host is not an API server")

	errReadyzForbidden = errors.New("only /readyz is forbidden")
)

// Getter sends a GET for a path and returns the response. Its error is a wait.JudgedError. It may
// report an error response either by its code, or as an error with a StatusError in its chain.
type Getter func(ctx context.Context, path string) (code int, body []byte, err error)

// ReadyCheck decides whether a host is a ready API server. Until a server is ready, it can answer
// 403, 404 or incomplete discovery for things that exist. Keep one ReadyCheck for each Source. The
// zero value can be used, also concurrently.
type ReadyCheck struct {
	mu sync.Mutex
	// forbiddenSince is when /readyz began to answer 403 while /api worked. Any other result resets it.
	forbiddenSince time.Time
}

// Check returns nil if /readyz is ok or is not offered, and /api answers as an API server does.
// Some gateways, such as Rancher's, do not offer /readyz. The error is a wait.JudgedError.
//
// If only /readyz is forbidden, it waits up to five seconds to see whether that lasts, since a
// refresh has no second check.
func (r *ReadyCheck) Check(ctx context.Context, host string, get Getter) error {
	for {
		err := r.CheckNow(ctx, host, get)
		if !errors.Is(err, errReadyzForbidden) {
			return err
		}
		select {
		case <-time.After(forbiddenPoll):
		case <-ctx.Done():
			return err
		}
	}
}

// CheckNow is Check without the wait, for a caller that always tries again.
func (r *ReadyCheck) CheckNow(ctx context.Context, host string, get Getter) error {
	forbidden, err := checkReady(ctx, host, get)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case forbidden == nil:
		if !errors.Is(ctx.Err(), context.Canceled) {
			r.forbiddenSince = time.Time{}
		}
		return err
	case r.forbiddenSince.IsZero():
		r.forbiddenSince = time.Now()
	case time.Since(r.forbiddenSince) >= forbiddenHold:
		return nil
	}
	return wait.Pendingf("%s refuses /readyz (403), as a server does while it starts", host).
		Hintf("If that lasts for %s, discovery decides. To skip the delay, allow this identity to get /readyz.", forbiddenHold).
		Err(errors.Join(errReadyzForbidden, forbidden))
}

// checkReady requests /readyz and /api once. If the only problem is a 403 from the API server for /readyz, it
// returns that error as forbidden. It returns any other problem as err.
func checkReady(ctx context.Context, host string, get Getter) (forbidden, err error) {
	body, readyzErr := get.read(ctx, host, "/readyz")
	status := statusOf(readyzErr)
	switch {
	case status.Code == http.StatusTooManyRequests:
		return nil, wait.VerdictOf(readyzErr).Err(errors.Join(ErrNotReady, readyzErr))
	case status.Code >= http.StatusInternalServerError && status.Code != http.StatusNotImplemented:
		return nil, wait.Pendingf("the API server of %s is not ready: /readyz answers %d, %s", host, status.Code, wait.OneLine(status.Message)).
			Hintf("That is normal while it starts. If it lasts, read the logs of the control plane, or of a gateway in front of it.").
			Err(errors.Join(ErrNotReady, readyzErr))
	case readyzErr != nil && (status.Code == 0 || status.Code == http.StatusUnauthorized):
		return nil, readyzErr
	}

	err = CheckDiscovery(ctx, host, get)
	switch {
	case string(bytes.TrimSpace(body)) == "ok" && isRBACRefusal(err):
		// The server is ready, and this identity may still be allowed to do other things.
		return nil, nil
	case status.Code == http.StatusForbidden && statusOf(err).Code == http.StatusForbidden:
		return nil, readyzErr
	case err == nil && isRBACRefusal(readyzErr):
		return readyzErr, nil
	}
	return nil, err
}

// CheckDiscovery returns nil if /api lists the core API version. The error is a wait.JudgedError.
func CheckDiscovery(ctx context.Context, host string, get Getter) error {
	body, err := get.read(ctx, host, "/api")
	verdict := wait.Pendingf("%s does not answer /api as a Kubernetes API server does", host).
		Hintf("Check the host, its port and its path, and whether a login page or a gateway is in between.")
	if err == nil {
		var discovery metav1.APIVersions
		if json.Unmarshal(body, &discovery) == nil && slices.Contains(discovery.Versions, "v1") {
			return nil
		}
		return verdict.Err(ErrNotAPIServer)
	}
	switch code := statusOf(err).Code; {
	case code == 0, code == http.StatusUnauthorized, code == http.StatusForbidden, code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		return err
	default:
		// The status is left out of the chain, so that no caller takes this 404 for a missing object.
		return wait.Pendingf("%s: it answers %d, %s", verdict.Reason, code, wait.OneLine(statusOf(err).Message)).
			Hintf("%s", verdict.Hint).Err(ErrNotAPIServer)
	}
}

// read returns the body of a successful response, and turns any other response into an error.
func (get Getter) read(ctx context.Context, host, path string) ([]byte, error) {
	code, body, err := get(ctx, path)
	if err != nil {
		return nil, err
	}
	if code/100 != 2 {
		status := StatusError(code, body)
		return nil, JudgeStatus(host, path, status.ErrStatus, false).Err(status)
	}
	return body, nil
}

func statusOf(err error) metav1.Status {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus
	}
	return metav1.Status{}
}

// isRBACRefusal reports whether err is a 403 from the API server. Its body is a Status object, and a gateway's is
// not.
func isRBACRefusal(err error) bool {
	status := statusOf(err)
	return status.Code == http.StatusForbidden && status.Kind == "Status"
}
