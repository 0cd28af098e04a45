package relay

import (
	"net/http"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-readiness/internal/transport"
)

// Helm finds a release with two reads: /version, to see that the cluster can be reached, and then a
// list of the release's records. If either fails, helm_release treats the release as deleted.

// isHelmPing reports whether req is the first of those reads, from the helm provider. Helm ignores
// the body of the response. When it needs the version, it adds a timeout to the query.
func isHelmPing(req *http.Request) bool {
	return req.Method == http.MethodGet && req.URL.RequestURI() == "/version" && strings.HasPrefix(req.UserAgent(), "terraform-provider-helm")
}

// isHelmLookup reports whether req may be either of those reads.
func isHelmLookup(req *http.Request) bool {
	return helmRelease(req) != "" || req.URL.Path == "/version" && isReadByOthers(req)
}

// isReadByOthers is false for the reads of gates, which report their errors themselves.
func isReadByOthers(req *http.Request) bool {
	return isRead(req) && req.UserAgent() != transport.UserAgent
}

// helmRelease returns the release whose records req lists, as "namespace/name", or "".
func helmRelease(req *http.Request) string {
	selector, err := labels.ConvertSelectorToLabelsMap(req.URL.Query().Get("labelSelector"))
	if err != nil || selector["owner"] != "helm" || selector["name"] == "" || !isReadByOthers(req) {
		return ""
	}
	if namespace, ok := strings.CutPrefix(path.Dir(req.URL.Path), "/api/v1/namespaces/"); ok {
		return namespace + "/" + selector["name"]
	}
	return selector["name"]
}
