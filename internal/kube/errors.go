package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-readiness/internal/wait"
)

const routeHint = "If the cluster is up, check that Terraform has a route to it: authorized networks, a VPN, or proxy_url."

// fleeting matches what differs between two equal failures: socket addresses and stream numbers.
var fleeting = regexp.MustCompile(`(read|write) tcp \S+->\S+ |stream ID \d+; |LastStreamID=\d+, `)

// JudgeTransport returns what it means that a request to host got no answer.
func JudgeTransport(host string, err error) wait.Verdict {
	if verdict, ok := wait.Judge(err); ok {
		return verdict
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return judgeCertificate(host, failure)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return wait.Pendingf("%s does not speak TLS", host).Hintf("Check the port, or write the host with http://.")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		switch {
		case op.Op == "proxyconnect", op.Op == "socks connect":
			return wait.Pendingf("the proxy for %s cannot be used: %s", host, rootCause(op)).Hintf("Check proxy_url, or HTTPS_PROXY.")
		case op.Op == "remote error" && strings.Contains(op.Err.Error(), "certificate"):
			return wait.Deniedf("%s refused the client certificate: %s", host, op.Err).Hintf("Check that client_certificate was issued for this cluster and has not expired.")
		case op.Op == "dial":
			return judgeDial(host, op)
		}
	}
	if timeout, ok := errors.AsType[net.Error](err); (ok && timeout.Timeout()) || errors.Is(err, context.Canceled) {
		return wait.Pendingf("%s did not answer in time", host).Hintf(routeHint)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return wait.Pendingf("%s closed the connection", host).Hintf("The API server may be restarting, or a load balancer has no server behind it yet.")
	}
	return wait.Pendingf("the request to %s failed: %s", host, rootCause(err))
}

func judgeDial(host string, op *net.OpError) wait.Verdict {
	if dns, ok := errors.AsType[*net.DNSError](op); ok {
		if dns.IsNotFound {
			return wait.Pendingf("the name %s does not resolve", dns.Name).Hintf("A new name can take minutes to spread, and a private one resolves only inside its network.")
		}
		return wait.Pendingf("the name %s could not be looked up", dns.Name).Hintf("Check the DNS servers of the machine that runs Terraform.")
	}
	if op.Timeout() || errors.Is(op, context.Canceled) {
		return wait.Pendingf("%s did not answer in time", host).Hintf(routeHint)
	}
	return wait.Pendingf("cannot connect to %s: %s", host, rootCause(op)).Hintf("The API server may be starting or restarting. " + routeHint)
}

func rootCause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return wait.OneLine(fleeting.ReplaceAllString(err.Error(), ""))
}

func judgeCertificate(host string, failure *tls.CertificateVerificationError) wait.Verdict {
	issuer := "an unknown issuer"
	if len(failure.UnverifiedCertificates) > 0 {
		issuer = wait.OneLine(failure.UnverifiedCertificates[0].Issuer.String())
	}
	if mismatch, ok := errors.AsType[x509.HostnameError](failure.Err); ok {
		names := append([]string(nil), mismatch.Certificate.DNSNames...)
		for _, ip := range mismatch.Certificate.IPAddresses {
			names = append(names, ip.String())
		}
		return wait.Deniedf("%s presents a certificate from %q that is not valid for %s (x509: it is for %s)", host, issuer, mismatch.Host, wait.SomeOf(names, 6)).
			Hintf("Use one of those names as the host, or as tls_server_name.")
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](failure.Err); ok && invalid.Reason == x509.Expired {
		return wait.Deniedf("%s presents a certificate from %q that has expired or is not valid yet (x509)", host, issuer).
			Hintf("Check the clock of the machine that runs Terraform, and the cluster's certificates.")
	}
	return wait.Deniedf("%s presents a certificate from %q, which this connection does not trust (x509: certificate signed by unknown authority)", host, issuer).
		Hintf("A re-created cluster has a new CA: check that cluster_ca_certificate is this cluster's. " +
			"A host with a publicly trusted certificate, such as GKE's DNS endpoint, takes the system roots and not the cluster CA: leave cluster_ca_certificate out.")
}

// judgeTunnel turns a proxy's refusal into a verdict; net/http would keep only its status text.
func judgeTunnel(_ context.Context, proxy *url.URL, request *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	verdict := wait.Pendingf("proxy %s answers %d for %s", proxy.Host, response.StatusCode, request.Host)
	if response.StatusCode == http.StatusProxyAuthRequired || response.StatusCode == http.StatusForbidden {
		verdict.State, verdict.Hint = wait.Denied, "Check the proxy's credentials, and that it allows this host."
	}
	return verdict.Err(nil)
}

// statusError reads an answer that is not a success. Only a Status is quoted, since a page
// from something in between could echo the request's headers.
func statusError(code int, body []byte) *apierrors.StatusError {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Kind != "Status" {
		status = metav1.Status{Status: metav1.StatusFailure, Message: http.StatusText(code)}
		if checks := failingChecks(body); len(checks) > 0 {
			status.Message = "failing checks: " + wait.SomeOf(checks, 3)
		} else if phase := inTransition.Find(body); phase != nil {
			status.Message = string(phase)
		}
	}
	status.Code = int32(code) //nolint:gosec // An HTTP status has three digits.
	return &apierrors.StatusError{ErrStatus: status}
}

// inTransition matches the 429s that are no rate limit, and are over in a moment.
var inTransition = regexp.MustCompile(`storage is \(re\)initializing|apiserver hasn't been fully initialized|apiserver is shutting down`)

var failingCheck = regexp.MustCompile(`(?m)^\[-\](\S+) failed`)

func failingChecks(body []byte) []string {
	var names []string
	for _, match := range failingCheck.FindAllSubmatch(body, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// judgeStatus returns what an answer that is not a success means. acceptedBefore says that
// this server has accepted the connection's credentials earlier.
func judgeStatus(host, path string, status metav1.Status, acceptedBefore bool) wait.Verdict {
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
		if strings.Contains(message, `"system:anonymous"`) {
			return verdict.Hintf("No credentials were sent. Set token, exec, or client_certificate and client_key.")
		}
		return verdict.Hintf("Grant that to this identity with a Role or ClusterRole and its binding.")
	case http.StatusTooManyRequests:
		if phase := inTransition.FindString(message); phase != "" {
			return wait.Pendingf("%s answers 429 for %s: %s", host, path, phase)
		}
		verdict := wait.Pendingf("%s asks for fewer requests (429)", host).Hintf("Raise poll_interval, or lower -parallelism.")
		verdict.Throttled = true
		return verdict
	default:
		return wait.Pendingf("%s answers %d for %s: %s", host, status.Code, path, message)
	}
}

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
