package main

// coreAPIs have their reads in the access package.
var coreAPIs = []string{"cloudresourcemanager", "compute", "container", "iam", "servicenetworking", "sqladmin"}

// writtenReads are for the APIs that have no list from which a read can be derived, and for those whose usual roles
// allow another list than the derived one.
var writtenReads = map[string]string{
	"accesscontextmanager": "v1/services?pageSize=1",
	"apigee":               "v1/organizations?fields=organizations(organization)",
	"bigtableadmin":        "v2/projects/{project}/instances?fields=instances(name)",
	"bigqueryreservation":  "v1/projects/{project}/locations/us/reservations?pageSize=1",
	"cloudasset":           "v1/projects/{project}/feeds?fields=feeds(name)",
	"cloudbilling":         "v1/projects/{project}/billingInfo?fields=name",
	"cloudbuild":           "v1/projects/{project}/triggers?pageSize=1",
	"dataproc":             "v1/projects/{project}/regions/global/clusters?pageSize=1",
	"dlp":                  "v2/projects/{project}/inspectTemplates?pageSize=1",
	"dns":                  "dns/v1/projects/{project}/managedZones?maxResults=1",
	"firestore":            "v1/projects/{project}/databases?fields=databases(name)",
	"gkehub":               "v1/projects/{project}/locations/global/memberships?pageSize=1",
	"iap":                  "v1/projects/{project}/iap_tunnel/locations/-/destGroups?pageSize=1",
	"logging":              "v2/projects/{project}/sinks?pageSize=1",
	"osconfig":             "v1/projects/{project}/patchDeployments?pageSize=1",
	"pubsub":               "v1/projects/{project}/topics?pageSize=1",
	"recaptchaenterprise":  "v1/projects/{project}/keys?pageSize=1",
	"secretmanager":        "v1/projects/{project}/secrets?pageSize=1",
	"servicemanagement":    "v1/services?pageSize=1",
	"spanner":              "v1/projects/{project}/instances?pageSize=1",
	"storage":              "storage/v1/b?project={project}&maxResults=1",
	"texttospeech":         "v1/voices?languageCode=en-GB&fields=voices(name)",
}

// undocumentedReads are for APIs that have no document in the module.
var undocumentedReads = map[string]string{
	"memorystore": "v1/projects/{project}/locations?pageSize=1",
}

// testLocations are for the APIs that list only by location, and may not serve us-central1 at their global host.
var testLocations = map[string]string{
	"advisorynotifications": "global",
	"analyticshub":          "us",
	"apikeys":               "global",
	"biglake":               "us",
	"bigqueryconnection":    "us",
	"bigquerydatapolicy":    "us",
	"contentwarehouse":      "us",
	"datacatalog":           "us",
	"discoveryengine":       "global",
	"policysimulator":       "global",
	"retail":                "global",
	"speech":                "global",
	"vision":                "us-west1",
}

// serviceNames are for the APIs that are enabled under another name than that of their document's host.
var serviceNames = map[string]string{"translation": "translate"}

// apisThatNeedSetup may refuse a list until the project has an app, a database, an enrollment or the like, or
// because Google is phasing that list out.
var apisThatNeedSetup = []string{
	"accessapproval", "advisorynotifications", "appengine", "cloudtrace", "contentwarehouse", "datastore",
	"deploymentmanager", "discoveryengine", "firebase", "firebaseappcheck", "firebaseappdistribution", "firebasedatabase",
	"firebasehosting", "firebaseml", "firebaserules", "firebasestorage", "health", "identitytoolkit", "integrations",
	"retail", "runtimeconfig", "securitycenter", "sourcerepo", "testing", "threatintelligence", "toolresults",
}

// apisWithoutRead have a list that would prove nothing.
var apisWithoutRead = []string{
	// These are retired or closed to new projects.
	"admin-remotebuildexecution", "apigeeregistry", "cloudiot", "datalabeling", "gameservices", "lifesciences",
	"pubsublite", "recommendationengine", "servicebroker", "serviceuser", "tracing",
	// This serves organizations, at regional hosts.
	"assuredworkloads",
}
