package provider

import "terraform-provider-readiness/internal/gate"

type googleArgs struct {
	Project             string   `tfsdk:"project"`
	Region              string   `tfsdk:"region"`
	Zone                string   `tfsdk:"zone"`
	Credentials         string   `tfsdk:"credentials"`
	AccessToken         string   `tfsdk:"access_token"`
	Impersonate         string   `tfsdk:"impersonate_service_account"`
	Delegates           []string `tfsdk:"impersonate_service_account_delegates"`
	BillingProject      string   `tfsdk:"billing_project"`
	UserProjectOverride *bool    `tfsdk:"user_project_override"`
	UniverseDomain      string   `tfsdk:"universe_domain"`

	ContainerEndpoint         string `tfsdk:"container_custom_endpoint"`
	ComputeEndpoint           string `tfsdk:"compute_custom_endpoint"`
	SQLEndpoint               string `tfsdk:"sql_custom_endpoint"`
	ServiceNetworkingEndpoint string `tfsdk:"service_networking_custom_endpoint"`
	ServiceUsageEndpoint      string `tfsdk:"service_usage_custom_endpoint"`
	ResourceManagerEndpoint   string `tfsdk:"resource_manager_custom_endpoint"`
	ResourceManagerV3Endpoint string `tfsdk:"resource_manager_v3_custom_endpoint"`
	IAMEndpoint               string `tfsdk:"iam_custom_endpoint"`
	IAMCredentialsEndpoint    string `tfsdk:"iam_credentials_custom_endpoint"`
}

var googleBlock = gate.Block{
	Name:        "google",
	Description: "How to reach Google Cloud. Names, environment variables and precedence are those of hashicorp/google.",
	Attributes: []gate.Attribute{
		{Name: "project", Description: "The project of a gate that names none. Or `GOOGLE_PROJECT`."},
		{Name: "region", Description: "The region of a gate that names none. Or `GOOGLE_REGION`."},
		{Name: "zone", Description: "The zone of a gate that names none. Or `GOOGLE_ZONE`."},
		{Name: "credentials", Role: gate.Credential, Sensitive: true, ConflictsWith: []string{"access_token"}, Description: "A credentials file, as a path or as JSON text. Or `GOOGLE_CREDENTIALS`."},
		{Name: "access_token", Role: gate.Credential, Sensitive: true, Description: "An OAuth access token. It cannot be renewed. Or `GOOGLE_OAUTH_ACCESS_TOKEN`."},
		{Name: "impersonate_service_account", Role: gate.Credential, Description: "A service account to act as. Or `GOOGLE_IMPERSONATE_SERVICE_ACCOUNT`."},
		{Name: "impersonate_service_account_delegates", Kind: gate.Strings, Role: gate.Credential, Description: "The chain of service accounts that leads to it."},
		{Name: "billing_project", Role: gate.Credential, Description: "The quota project under `user_project_override`. Or `GOOGLE_BILLING_PROJECT`."},
		{Name: "user_project_override", Kind: gate.Bool, Role: gate.Credential, Description: "Charge quota to `billing_project`, or else to the target's project. Or `USER_PROJECT_OVERRIDE`."},
		{Name: "universe_domain", Description: "The domain of the APIs. Default `googleapis.com`."},
		{Name: "container_custom_endpoint", Description: "The base URL of the GKE API, ending in `/v1/`. Or `GOOGLE_CONTAINER_CUSTOM_ENDPOINT`."},
		{Name: "compute_custom_endpoint", Description: "The base URL of the Compute Engine API, ending in `/compute/v1/`. Or `GOOGLE_COMPUTE_CUSTOM_ENDPOINT`."},
		{Name: "sql_custom_endpoint", Description: "The base URL of the Cloud SQL Admin API, ending in `/sql/v1beta4/`. Or `GOOGLE_SQL_CUSTOM_ENDPOINT`."},
		{Name: "service_networking_custom_endpoint", Description: "The base URL of the Service Networking API, ending in `/v1/`. Or `GOOGLE_SERVICE_NETWORKING_CUSTOM_ENDPOINT`."},
		{Name: "service_usage_custom_endpoint", Description: "The base URL of the Service Usage API, ending in `/v1/`. Or `GOOGLE_SERVICE_USAGE_CUSTOM_ENDPOINT`."},
		{Name: "resource_manager_custom_endpoint", Description: "The base URL of the Resource Manager v1 API, ending in `/v1/`. Or `GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT`."},
		{Name: "resource_manager_v3_custom_endpoint", Description: "The base URL of the Resource Manager v3 API, ending in `/v3/`. Or `GOOGLE_RESOURCE_MANAGER_V3_CUSTOM_ENDPOINT`."},
		{Name: "iam_custom_endpoint", Description: "The base URL of the IAM API, ending in `/v1/`. Or `GOOGLE_IAM_CUSTOM_ENDPOINT`."},
		{Name: "iam_credentials_custom_endpoint", Description: "The base URL of the IAM Credentials API, ending in `/v1/`. Or `GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT`."},
	},
}
