package provider

import (
	"strings"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
)

// proxyURLAttribute returns the argument proxy_url. Plans hide all of it, since it can hold a password.
// Messages still name the proxy's address.
func proxyURLAttribute(check func(string) error, description string) schema.Attribute {
	return schema.Attribute{
		Name: "proxy_url", Sensitive: true, SecretParts: input.ProxySecrets, Public: publicProxyURL,
		Check: check, Description: description,
	}
}

// publicProxyURL shows a proxy's URL unless it has a user or a password.
func publicProxyURL(text string) string {
	if strings.Contains(text, "@") {
		return ""
	}
	return text
}
