package kube

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StatusOf returns the server's answer behind a Client's error. Its Code is 0 if there was none.
func StatusOf(err error) metav1.Status {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus
	}
	return metav1.Status{}
}

// IsMissing reports whether the API itself said that a named object does not exist, as opposed
// to a 404 for a path that it does not serve, or from something in between.
func IsMissing(err error) bool {
	status := StatusOf(err)
	return status.Code == http.StatusNotFound && status.Details != nil && status.Details.Name != ""
}

// IsOutage reports whether an error concerns the whole server (no answer, bad credentials or a rate
// limit), and not one kind or object.
func IsOutage(err error) bool {
	code := StatusOf(err).Code
	return err != nil && !IsNotServed(err) && (code == 0 || code == http.StatusUnauthorized || code == http.StatusTooManyRequests)
}

// IsRefused reports whether a read is not allowed, or not served by a gateway, so that asking again is no use.
func IsRefused(err error) bool {
	switch StatusOf(err).Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed:
		return true
	default:
		return false
	}
}
