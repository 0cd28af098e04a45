package gate

import (
	"strings"
	"testing"
)

func TestVariablesAreReadOrRefused(t *testing.T) {
	for _, tc := range []struct {
		given map[string]string
		want  Variables
		err   string
	}{
		{given: map[string]string{skipWaitsVariable: "0", verifyVariable: "true"}, want: Variables{Verify: true}},
		{given: map[string]string{skipWaitsVariable: "1", timeoutVariable: "90s"}, want: Variables{SkipWaits: true, Timeout: "90s"}},
		{given: map[string]string{skipDestroyWaitsVariable: "1"}, want: Variables{SkipDestroyWaits: true}},
		{given: map[string]string{skipWaitsVariable: "yes"}, err: `READINESS_SKIP_WAITS is "yes": set it to 1`},
		{given: map[string]string{skipDestroyWaitsVariable: "yes"}, err: `READINESS_SKIP_DESTROY_WAITS is "yes": set it to 1`},
		{given: map[string]string{verifyVariable: "on"}, err: `READINESS_VERIFY is "on"`},
		{given: map[string]string{timeoutVariable: "30"}, err: `READINESS_TIMEOUT: "30" is not a duration`},
		{given: map[string]string{timeoutVariable: "0s"}, err: "too short"},
		{given: map[string]string{skipWaitsVariable: "1", verifyVariable: "1"}, err: "unset one of them"},
	} {
		got, err := ReadVariables(func(name string) string { return tc.given[name] })
		if tc.err == "" && (err != nil || got != tc.want) || tc.err != "" && (err == nil || !strings.Contains(err.Error(), tc.err)) {
			t.Errorf("%v: got %+v, %v", tc.given, got, err)
		}
	}
}
