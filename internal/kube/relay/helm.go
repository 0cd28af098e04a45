package relay

import (
	"fmt"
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

// LostReleaseAdvice says what to do about releases that Helm could not read, each given as "namespace/name".
func LostReleaseAdvice(releases []string) string {
	var imports []string
	for _, release := range releases {
		imports = append(imports, importCommand(release))
	}
	return fmt.Sprintf("Helm could not read %s. If this run reports its helm_release as destroyed, it is still installed but has left the state. "+
		`Remove it with "helm uninstall", or restore it, with the address of that helm_release and tofu for OpenTofu: %s`,
		strings.Join(releases, ", "), strings.Join(imports, "; "))
}

// goneReleaseAdvice is LostReleaseAdvice for a release in a cluster that is shown as empty.
func goneReleaseAdvice(release string) string {
	return fmt.Sprintf(`Helm release %s leaves the state, because the cluster does not exist and when_absent is "empty". `+
		"If the cluster's name is wrong, the release is still installed. Then correct the name and restore it: %s", release, importCommand(release))
}

func importCommand(release string) string { return "terraform import ADDRESS " + release }
