package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var (
	agentOfProject = pattern(`service-(\d+|\$\{[^@]*|%[sd])@gcp-sa-([a-z-]+)\.iam\.`)
	isProject      = is(`google_project`)
)

// agentAPIs gives the API of each service agent that Google creates only when the API is first used.
var agentAPIs = map[string]string{
	"aiplatform": "aiplatform", "alloydb": "alloydb", "artifactregistry": "artifactregistry", "bigquerydatatransfer": "bigquerydatatransfer",
	"bigtable": "bigtableadmin", "cloud-sql": "sqladmin", "cloudasset": "cloudasset", "dataform": "dataform", "dataplex": "dataplex",
	"datastream": "datastream", "eventarc": "eventarc", "firestore": "firestore", "gkehub": "gkehub", "healthcare": "healthcare",
	"iap": "iap", "monitoring-notification": "monitoring", "privateca": "privateca", "pubsub": "pubsub", "secretmanager": "secretmanager",
	"spanner": "spanner", "workflows": "workflows",
}

// missingServiceAgents finds grants to an agent whose address is written out, where nothing makes Google create it first.
func missingServiceAgents(r root) (found []advice) {
	for _, n := range filter(r.Nodes, isGrant) {
		sources, text := grantee(n)
		agent := agentOfProject().FindStringSubmatch(text)
		if _, exists := conditionsOf(n); agent == nil || agentAPIs[agent[2]] == "" || !exists || slices.ContainsFunc(sources, isServiceAgent) {
			continue
		}
		api := agentAPIs[agent[2]]
		service := api + ".googleapis.com"
		// A number that is written out is that of a project which exists, where the author may have seen the agent.
		enabled, _ := enabledServices(filter(r.Nodes, isProjectService))
		isWrittenOut := !strings.ContainsAny(agent[1], "$%")
		mayBeNew := slices.Contains(enabled, service) || !isWrittenOut && (len(r.Providers) > 0 || slices.ContainsFunc(sources, isProject))
		creates := func(c *node) bool {
			named := cmp.Or(c.Get("service"), c.Get("activate_api_identities")).Trace()
			isIdentity := c.Type == "google_project_service_identity" || c.Get("activate_api_identities").IsSet()
			return isIdentity && (slices.Contains(named.Strings, service) || len(serviceNames(named.Strings)) == 0)
		}
		// Creating a resource of the API usually creates the agent too.
		mayCreate := func(c *node) bool {
			return c.Kind == "resource" && neededAPI(c) == api && !isGrant(c) || hasUnknownEffects(c)
		}
		if !mayBeNew || slices.ContainsFunc(r.Nodes, creates) || slices.ContainsFunc(before(n), mayCreate) {
			continue
		}
		found = append(found, advice{at: ownBlock(n), resources: []*node{n}, message: fmt.Sprintf("%s names the service agent of %s, and nothing "+
			"creates that agent. In a new project the grant can fail with \"Service account does not exist\", however long it waits. Add a "+
			"google_project_service_identity with service = %[2]q, from the google-beta provider, and take the member from it.", n.Address, service)})
	}
	return found
}
