package gke

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/kube/apiserver"
)

const maxDenialBody = 64 << 10

// frontEndPermission matches the permissions that Google checks before a request reaches the API server.
var frontEndPermission = input.LazyRegexp(`container\.clusters\.connect|gkehub\.gateway\.\w+`)

// explainIAMDenials returns a wrapper that rewrites a 403 from the DNS endpoint or from Connect
// Gateway. The new body is a Kubernetes Status that keeps Google's message and names the credentials.
func explainIAMDenials(google *gcp.Client) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return iamDenialTransport{google: google, next: next} }
}

type iamDenialTransport struct {
	google *gcp.Client
	next   http.RoundTripper
}

func (t iamDenialTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	original := response.Body
	body, _ := io.ReadAll(io.LimitReader(original, maxDenialBody)) // The caller gets any read error when it reads the body.
	content := io.MultiReader(bytes.NewReader(body), original)
	if message := googleMessage(body); message != "" {
		status, _ := json.Marshal(t.status(message)) // A Status always encodes.
		content, response.ContentLength = bytes.NewReader(status), int64(len(status))
		response.Header.Del("Content-Length")
		response.Header.Set("Content-Type", "application/json")
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{content, original}
	return response, nil
}

// googleMessage returns the message of a 403 from Google's front end. It returns "" for a 403 from the API server.
func googleMessage(body []byte) string {
	var parsed struct {
		Message string
		Error   struct{ Message string }
	}
	if json.Unmarshal(body, &parsed) != nil {
		parsed.Message = string(body)
	}
	if !frontEndPermission().MatchString(parsed.Message) {
		parsed.Message = ""
	}
	return input.Redact(cmp.Or(parsed.Error.Message, parsed.Message))
}

func (t iamDenialTransport) status(message string) metav1.Status {
	return metav1.Status{
		TypeMeta: metav1.TypeMeta{Kind: "Status", APIVersion: "v1"},
		Status:   metav1.StatusFailure, Reason: metav1.StatusReasonForbidden, Code: http.StatusForbidden,
		Message: "Google refused " + t.google.CredentialSource() + ": " + message,
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{
			Type: apiserver.HintCause,
			Message: "Grant this access in Google Cloud IAM, not in the cluster's RBAC. The DNS endpoint needs the IAM permission container.clusters.connect. " +
				"Connect Gateway needs its API enabled, and a role such as roles/gkehub.gatewayEditor in the fleet's project.",
		}}},
	}
}
