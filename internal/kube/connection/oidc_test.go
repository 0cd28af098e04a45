package connection_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestAnExpiredOIDCTokenIsNamedUntilKubectlRenewsIt(t *testing.T) {
	dir := t.TempDir()
	write := func(config string) string {
		user := "auth-provider: {name: oidc, config: {" + config + "}}"
		return kubetest.WriteFile(t, dir, "config", strings.Replace(kubeconfigOf("a", "https://a"), "token: token-a", user, 1))
	}
	expiringAt := func(seconds string) string {
		return "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": `+seconds+`}`)) + ".signature"
	}
	source := kubetest.MustSource(t, connection.Settings{ConfigPath: new(write("refresh-token: r"))})
	_, err := source.Config(t.Context())
	waittest.WantError(t, err, wait.Denied, "has no id-token", "kubectl")

	write("id-token: " + expiringAt("1000000000"))
	_, err = source.Config(t.Context())
	waittest.WantError(t, err, wait.Denied, "oidc id-token expired at 2001-09-09T01:46:40Z", "kubectl", "!saved plan", "!signature")

	renewed := expiringAt("32000000000")
	write("id-token: " + renewed)
	if config, err := source.Config(t.Context()); err != nil || config.BearerToken != renewed {
		t.Errorf("the renewed token is not used: %v", err)
	}
}
