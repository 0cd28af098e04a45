package connection

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-readiness/internal/wait"
)

const renewOIDCHint = "Run any kubectl command with this kubeconfig, which renews the token and saves it. " +
	"Or use an exec plugin such as kubelogin, which the provider runs whenever it needs a token."

// checkOIDCToken returns an error if user has an oidc auth-provider whose id-token is missing or has expired.
// The provider does not renew it: that would use up the refresh token, and a gate never writes to a kubeconfig.
func checkOIDCToken(user *clientcmdapi.AuthInfo, now time.Time) error {
	if user.AuthProvider == nil || user.AuthProvider.Name != "oidc" {
		return nil
	}
	token := user.AuthProvider.Config["id-token"]
	if token == "" {
		return wait.Deniedf("the kubeconfig's oidc auth-provider has no id-token").Hintf(renewOIDCHint).Err(nil)
	}
	if expiry, ok := jwtExpiry(token); ok && now.After(expiry) {
		return wait.Deniedf("the kubeconfig's oidc id-token expired at %s", expiry.UTC().Format(time.RFC3339)).Hintf(renewOIDCHint).Err(nil)
	}
	return nil
}

// jwtExpiry reads the exp claim of a token, without verifying it.
func jwtExpiry(token string) (expiry time.Time, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return expiry, false
	}
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return expiry, false
	}
	return time.Unix(int64(claims.Expiry), 0), claims.Expiry > 0
}
