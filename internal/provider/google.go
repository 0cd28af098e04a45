package provider

import (
	"os"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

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
	RequestReason       string   `tfsdk:"request_reason"`

	ExternalCredentials *externalCredentialsArgs `tfsdk:"external_credentials"`
	CustomEndpoints     map[string]string        `tfsdk:"custom_endpoints"`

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

type externalCredentialsArgs struct {
	Audience            string `tfsdk:"audience"`
	ServiceAccountEmail string `tfsdk:"service_account_email"`
	IdentityToken       string `tfsdk:"identity_token"`
}

var externalCredentialsBlock = schema.Block{
	Name: "external_credentials", Role: schema.Credential, ConflictsWith: []string{"credentials", "access_token"},
	Description: "Sign in with an OIDC token through workload identity federation, as in Terraform Stacks. `impersonate_service_account` is then not used.",
	Attributes: []schema.Attribute{
		{
			Name: "audience", Required: true,
			Description: "The workload identity pool's provider: `//iam.googleapis.com/projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER`.",
		},
		{Name: "service_account_email", Required: true, Check: gcp.CheckServiceAccount, Description: "The service account to act as."},
		{Name: "identity_token", Required: true, Sensitive: true, Description: "The OIDC token. It cannot be renewed."},
	},
}

var googleBlock = schema.Block{
	Name:        "google",
	Description: "How to reach Google Cloud. Names, environment variables and precedence are those of hashicorp/google.",
	Attributes: []schema.Attribute{
		{Name: "project", Check: emptyOr(resourcename.CheckProject), Description: "The default project for gates. Or `GOOGLE_PROJECT`."},
		{Name: "region", Check: emptyOr(resourcename.CheckLocation), Description: "The default region for gates. Or `GOOGLE_REGION`."},
		{Name: "zone", Check: emptyOr(resourcename.CheckLocation), Description: "The default zone for gates. For a cluster, `region` takes precedence. Or `GOOGLE_ZONE`."},
		{
			Name: "credentials", Role: schema.Credential, Sensitive: true, ConflictsWith: []string{"access_token"}, Check: gcp.CheckCredentials,
			Description: "A credentials file, as a path or as JSON text. Or `GOOGLE_CREDENTIALS`.",
		},
		{
			Name: "access_token", Role: schema.Credential, Sensitive: true,
			Description: "An OAuth access token, or the path of a file that holds one. It cannot be renewed. Or `GOOGLE_OAUTH_ACCESS_TOKEN`.",
		},
		{
			Name: "impersonate_service_account", Role: schema.Credential, Public: schema.AllPublic, Check: emptyOr(gcp.CheckServiceAccount),
			Description: "A service account to act as. Or `GOOGLE_IMPERSONATE_SERVICE_ACCOUNT`.",
		},
		{
			Name: "impersonate_service_account_delegates", Kind: schema.Strings, Role: schema.Credential, Public: schema.AllPublic, Check: gcp.CheckServiceAccount,
			Description: "The intermediate service accounts in the chain to `impersonate_service_account`.",
		},
		{
			Name: "billing_project", Role: schema.Credential, Public: schema.AllPublic, Check: emptyOr(resourcename.CheckProject),
			Description: "The quota project to use when `user_project_override` is true. Or `GOOGLE_BILLING_PROJECT`.",
		},
		{
			Name: "user_project_override", Kind: schema.Bool, Role: schema.Credential, Public: schema.AllPublic,
			Description: "Charge quota to `billing_project`, or else to the target's project. Or `USER_PROJECT_OVERRIDE`.",
		},
		{Name: "universe_domain", Check: emptyOr(gcp.CheckUniverse), Description: "The domain of the APIs. Default `googleapis.com`."},
		{
			Name: "request_reason", Role: schema.Credential, Public: schema.AllPublic, Check: gcp.CheckRequestReason,
			Description: "A reason for Google's audit logs, sent with each API request as `X-Goog-Request-Reason`. Or `CLOUDSDK_CORE_REQUEST_REASON`.",
		},
		{
			Name: "custom_endpoints", Kind: schema.StringMap, CheckKey: gcp.CheckAPIName, Check: emptyOr(gcp.CheckRootURL),
			Description: "A map from an API's name, such as `redis`, to the URL that replaces `https://NAME.googleapis.com/`. An API's own `*_custom_endpoint` takes precedence.",
		},
		customEndpoint(gcp.Container),
		customEndpoint(gcp.Compute),
		customEndpoint(gcp.SQL),
		customEndpoint(gcp.ServiceNetworking),
		customEndpoint(gcp.ServiceUsage),
		customEndpoint(gcp.ResourceManager),
		customEndpoint(gcp.ResourceManagerV3),
		customEndpoint(gcp.IAM),
		customEndpoint(gcp.IAMCredentials),
	},
	Blocks: []schema.Block{externalCredentialsBlock},
}

func customEndpoint(service gcp.Service) schema.Attribute {
	return schema.Attribute{
		Name:        service.Argument(),
		Check:       emptyOr(gcp.CheckEndpoint),
		Description: "A URL to use in place of `" + service.DefaultEndpoint() + "`. Or `" + service.Variable() + "`.",
	}
}

func (a googleArgs) settings() gcp.Settings {
	return gcp.Settings{
		Project: a.Project, Region: a.Region, Zone: a.Zone,
		Credentials: a.Credentials, AccessToken: a.AccessToken,
		ImpersonateServiceAccount: a.Impersonate, Delegates: a.Delegates,
		BillingProject: a.BillingProject, UserProjectOverride: a.UserProjectOverride,
		UniverseDomain: a.UniverseDomain, RequestReason: a.RequestReason,
		External:     (*gcp.ExternalCredentials)(a.ExternalCredentials),
		RootURLByAPI: a.CustomEndpoints,
		VersionedEndpoints: map[gcp.Service]string{
			gcp.Container:         a.ContainerEndpoint,
			gcp.Compute:           a.ComputeEndpoint,
			gcp.SQL:               a.SQLEndpoint,
			gcp.ServiceNetworking: a.ServiceNetworkingEndpoint,
			gcp.ServiceUsage:      a.ServiceUsageEndpoint,
			gcp.ResourceManager:   a.ResourceManagerEndpoint,
			gcp.ResourceManagerV3: a.ResourceManagerV3Endpoint,
			gcp.IAM:               a.IAMEndpoint,
			gcp.IAMCredentials:    a.IAMCredentialsEndpoint,
		},
	}
}

// google returns the client that the provider's gates share.
func (e *env) google() (*gcp.Client, error) {
	args := schema.Or(e.providerGoogle(), googleArgs{})
	client, err := share(e, sharedKey{kind: "google"}, func() (*gcp.Client, error) {
		settings, err := args.settings().WithEnvironment(os.Getenv)
		if err != nil {
			return nil, err
		}
		return gcp.NewClient(settings), nil
	})
	e.googleClient = client
	return client, err
}
