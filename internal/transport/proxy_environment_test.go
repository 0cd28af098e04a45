package transport

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnUpperCaseProxyVariableWins(t *testing.T) {
	for name, value := range map[string]string{
		"HTTPS_PROXY": "upper:1", "https_proxy": "lower:1", "HTTP_PROXY": "upper:2", "http_proxy": "lower:2",
		"NO_PROXY": "direct.test", "no_proxy": "site.test",
	} {
		t.Setenv(name, value)
	}
	for address, want := range map[string]string{"https://site.test": "http://upper:1", "http://site.test": "http://upper:2", "http://direct.test": "<nil>"} {
		via, err := ProxyFromEnvironment(httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil))
		if fmt.Sprint(via) != want || err != nil {
			t.Errorf("%s: got %v, %v", address, via, err)
		}
	}
}
