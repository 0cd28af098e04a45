package resource

import (
	"strings"

	"terraform-provider-readiness/internal/input"
)

// regionalHosts has the APIs that serve a regional resource only from a regional host. Discovery
// documents list such hosts, but do not say when they are required.
var regionalHosts = map[string]string{
	"aiplatform":            "LOCATION-aiplatform",
	"assuredworkloads":      "LOCATION-assuredworkloads",
	"chronicle":             "LOCATION-chronicle",
	"contactcenterinsights": "LOCATION-contactcenterinsights",
	"dialogflow":            "LOCATION-dialogflow",
	"discoveryengine":       "LOCATION-discoveryengine",
	"documentai":            "LOCATION-documentai",
	"gkemulticloud":         "LOCATION-gkemulticloud",
	"modelarmor":            "modelarmor.LOCATION.rep",
	"parametermanager":      "parametermanager.LOCATION.rep",
	"secretmanager":         "secretmanager.LOCATION.rep",
	"speech":                "LOCATION-speech",
}

var (
	locationPattern = input.LazyRegexp(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	zoneSuffix      = input.LazyRegexp(`-[a-z]$`)
)

// subdomain returns the part of the host name that goes before the universe domain.
func subdomain(api, prefix, location string) string {
	switch {
	case location == "global" || !locationPattern().MatchString(location):
		return api
	case api == "run" && prefix == "v1":
		return location + "-run"
	case api == "pubsublite":
		return zoneSuffix().ReplaceAllString(location, "") + "-pubsublite"
	case regionalHosts[api] != "":
		return strings.Replace(regionalHosts[api], "LOCATION", location, 1)
	default:
		return api
	}
}
