package googlesim

import "testing"

const networksURL = "GET " + computeURL + "global/networks"

func TestTokensAndPermissions(t *testing.T) {
	c := newClient(t, Account{Email: DefaultAccount, Allow: []string{"compute.*"}, Deny: []string{"* on projects/other"}}, Project{Name: "other"})
	c.want(networksURL, 200)
	c.want("GET https://compute.googleapis.com/compute/v1/projects/other/global/networks", 403, "compute.networks.list")
	c.want("GET "+containerURL+"clusters/main", 403, "container.clusters.get")

	const test = "POST https://cloudresourcemanager.googleapis.com/v3/projects/demo-project:testIamPermissions "
	c.want(test+`{"permissions": ["compute.networks.get", "container.clusters.get"]}`, 200, "compute.networks.get", "!container")
	c.want(test+`{"permissions": ["compute.networks.*"]}`, 400)
	c.want("POST https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/"+DefaultAccount+`:generateAccessToken {"scope": ["x"]}`,
		403, "iam.serviceAccounts.getAccessToken")

	c.header.Set("X-Goog-User-Project", "other")
	c.want(networksURL, 403, "USER_PROJECT_DENIED")
	c.ExpireTokens()
	c.want(networksURL, 401, "UNAUTHENTICATED")
}

func TestDisabledServicesAreJudgedOnTheConsumer(t *testing.T) {
	api := Service{Project: "billing", Name: "compute.googleapis.com", Refusing: true}
	c := newClient(t, api)
	c.want(networksURL, 200)

	c.header.Set("X-Goog-User-Project", "billing")
	c.want(networksURL, 403, "SERVICE_DISABLED", `"consumer":"projects/`+Project{Name: "billing"}.number())
	c.want("GET https://serviceusage.googleapis.com/v1/projects/billing/services/compute.googleapis.com", 200, `"ENABLED"`)
	Edit(c.Sim, api, func(s *Service) { s.OlderError = true })
	c.want(networksURL, 403, "accessNotConfigured", "!SERVICE_DISABLED")
}
