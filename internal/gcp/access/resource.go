package access

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
)

// Resource is something that has an IAM policy, and the API that tests permissions on it.
type Resource struct {
	// name is the relative name, such as projects/p/topics/t.
	name    string
	service gcp.Service
	// version comes before name in a call's path, unless service already includes it.
	version string
	// bucket is set for a Cloud Storage bucket, whose API has a different method.
	bucket string
}

var (
	folderOrOrganization = input.LazyRegexp(`^(folders|organizations)/[0-9]+$`)
	// bucketPattern matches a bucket's URL, relative name, self link, or name in an IAM binding.
	bucketPattern = input.LazyRegexp(`^(?:gs://|projects/_/buckets/|(?:https://[^/]+/storage/v1/)?b/)([a-z0-9][-\w.]*[a-z0-9])/?$`)
	// fullNamePrefix matches the start of a full resource name, such as //pubsub.googleapis.com/.
	fullNamePrefix = input.LazyRegexp(`^//[-a-z0-9.]+/`)
	segmentPattern = input.LazyRegexp(`^\w[-\w.~+%:]*$`)
)

// resourceAPIs maps the collections in a relative name to the API that serves such a resource.
var resourceAPIs = map[string]string{
	"projects/secrets":                       "secretmanager",
	"projects/locations/secrets":             "secretmanager",
	"projects/locations/keyRings":            "cloudkms",
	"projects/locations/keyRings/cryptoKeys": "cloudkms",
	"projects/locations/repositories":        "artifactregistry",
	"projects/topics":                        "pubsub",
	"projects/subscriptions":                 "pubsub",
}

// ProjectResource returns a project as a Resource.
func ProjectResource(project string) Resource {
	return Resource{name: "projects/" + project, service: gcp.ResourceManagerV3}
}

// ParseResource parses the name of a project, folder, organization, service account, bucket, secret,
// KMS key or key ring, Artifact Registry repository, topic or subscription.
func ParseResource(text string) (Resource, error) {
	name := fullNamePrefix().ReplaceAllString(text, "")
	if folderOrOrganization().MatchString(name) {
		return Resource{name: name, service: gcp.ResourceManagerV3}, nil
	}
	if project, ok := strings.CutPrefix(name, "projects/"); ok && resourcename.CheckProject(project) == nil {
		return ProjectResource(project), nil
	}
	if match := bucketPattern().FindStringSubmatch(name); match != nil {
		return Resource{name: "projects/_/buckets/" + match[1], service: gcp.API("storage"), bucket: match[1]}, nil
	}
	// A bare number could also be a folder or an organization.
	if !resourcename.IsNumber(name) && gcp.CheckServiceAccount(name) == nil {
		return Resource{name: "projects/-/serviceAccounts/" + gcp.AccountEmail(name), service: gcp.IAM}, nil
	}
	if resource, ok := parseProjectResource(name); ok {
		return resource, nil
	}
	return Resource{}, fmt.Errorf(`%q is not a resource to test permissions on: pass the name of a google_folder ("folders/123"), "organizations/123", `+
		`the email of a google_service_account, the url of a bucket ("gs://name"), or the id of a secret, KMS key, repository, topic or subscription`, text)
}

// parseProjectResource parses a name of one of the kinds in resourceAPIs.
func parseProjectResource(name string) (Resource, bool) {
	segments := strings.Split(name, "/")
	var collections []string
	for pair := range slices.Chunk(segments, 2) {
		if len(pair) != 2 || !segmentPattern().MatchString(pair[1]) {
			return Resource{}, false
		}
		collections = append(collections, pair[0])
	}
	kind := strings.Join(collections, "/")
	api, ok := resourceAPIs[kind]
	service := gcp.API(api)
	if kind == "projects/locations/secrets" {
		// Only the endpoint of its own region serves a regional secret.
		service, ok = service.WithHost(api+"."+segments[3]+".rep"), resourcename.CheckName(segments[3]) == nil
	}
	return Resource{name: name, service: service, version: "v1/"}, ok
}

// String returns the relative name.
func (r Resource) String() string { return r.name }

// project returns the project in the resource's name, or "" if the name has none.
func (r Resource) project() string {
	segments := strings.Split(r.name, "/")
	if segments[0] != "projects" || resourcename.CheckProject(segments[1]) != nil {
		return ""
	}
	return segments[1]
}
