package gcp

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestAProxyThatWantsCredentialsIsADenial(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "other.test")
	for _, root := range []string{"https://google.test", "http://google.test"} {
		_, err := Get[struct{}](t.Context(), NewClient(Settings{AccessToken: "token", RootURL: root}), networkRead)
		waittest.WantError(t, err, wait.Denied, "proxy "+proxy.Listener.Addr().String()+" wants credentials")
	}
}
