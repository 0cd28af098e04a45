package provider

import (
	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/input"
)

// proxyURLAttribute returns the argument proxy_url. Plans hide all of it, since it can hold a password.
// Messages still name the proxy's address.
func proxyURLAttribute(check func(string) error, description string) gate.Attribute {
	return gate.Attribute{Name: "proxy_url", Sensitive: true, SecretParts: input.ProxySecrets, Check: check, Description: description}
}
