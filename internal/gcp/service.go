package gcp

import (
	"cmp"
	"fmt"
	"strings"

	"terraform-provider-readiness/internal/input"
)

const defaultUniverse = "googleapis.com"

// Service is a Google API. Use one of the variables below, or call API for any other.
type Service struct {
	// name is the API's name without its domain, such as "sqladmin".
	name string
	// host replaces name in the API's address, for a regional endpoint.
	host string
	// basePath comes before the path of each call.
	basePath string
	// argumentPrefix names the API in hashicorp/google's <prefix>_custom_endpoint argument.
	argumentPrefix string
	displayName    string
}

// The APIs that have an endpoint argument of their own. The path of a call follows the API's version.
var (
	Compute           = versioned("compute", "compute/v1/", "compute", "Compute Engine")
	Container         = versioned("container", "v1/", "container", "GKE")
	IAM               = versioned("iam", "v1/", "iam", "IAM")
	IAMCredentials    = versioned("iamcredentials", "v1/", "iam_credentials", "IAM Credentials")
	ResourceManager   = versioned("cloudresourcemanager", "v1/", "resource_manager", "Resource Manager")
	ResourceManagerV3 = versioned("cloudresourcemanager", "v3/", "resource_manager_v3", "Resource Manager")
	ServiceNetworking = versioned("servicenetworking", "v1/", "service_networking", "Service Networking")
	ServiceUsage      = versioned("serviceusage", "v1/", "service_usage", "Service Usage")
	SQL               = versioned("sqladmin", "sql/v1beta4/", "sql", "Cloud SQL")
)

var servicesWithArgument = []Service{
	Compute, Container, IAM, IAMCredentials, ResourceManager, ResourceManagerV3, ServiceNetworking, ServiceUsage, SQL,
}

func versioned(name, basePath, argumentPrefix, displayName string) Service {
	return Service{name: name, basePath: basePath, argumentPrefix: argumentPrefix, displayName: displayName}
}

// API returns the API of the given name, such as "redis". The path of a call starts at the API's
// root, and so includes the version: "v1/projects/p/locations/l/instances/i".
func API(name string) Service { return Service{name: name} }

// WithHost returns the API as served from another host. The host leaves out the universe domain, as in
// "us-central1-aiplatform". A custom endpoint still takes precedence.
func (s Service) WithHost(host string) Service {
	s.host = host
	return s
}

// Argument is the name of the provider argument that overrides the API's endpoint.
func (s Service) Argument() string {
	if s.argumentPrefix == "" {
		return "custom_endpoints"
	}
	return s.argumentPrefix + "_custom_endpoint"
}

// Variable is the name of the environment variable that overrides the API's endpoint.
func (s Service) Variable() string { return "GOOGLE_" + strings.ToUpper(s.Argument()) }

// DefaultEndpoint is where the API is served in Google's public cloud.
func (s Service) DefaultEndpoint() string { return s.rootIn(defaultUniverse) + s.basePath }

func (s Service) rootIn(universe string) string {
	return "https://" + cmp.Or(s.host, s.name) + "." + universe + "/"
}

// API is the name under which the API is enabled, such as compute.googleapis.com.
func (s Service) API() string { return s.name + "." + defaultUniverse }

func (s Service) title() string { return cmp.Or(s.displayName, s.API()) }

var (
	apiNamePattern = input.LazyRegexp(`^[a-z][-a-z0-9]*$`)
	hostPattern    = input.LazyRegexp(`^[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)*$`)
)

// CheckAPIName validates the name of an API without its domain.
func CheckAPIName(name string) error {
	if !apiNamePattern().MatchString(name) {
		return fmt.Errorf("%q is not the name of an API: give the first part of its host, such as redis for redis.googleapis.com", name)
	}
	return nil
}

// CheckUniverse validates a universe domain.
func CheckUniverse(domain string) error {
	if !hostPattern().MatchString(domain) || !strings.Contains(domain, ".") {
		return fmt.Errorf("%q is not a domain, such as %s", domain, defaultUniverse)
	}
	return nil
}
