package apiserver_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

type response struct {
	code int
	body string
}

var (
	ok         = response{200, "ok"}
	discovery  = response{200, `{"kind": "APIVersions", "versions": ["v1"]}`}
	plain404   = response{404, "404 page not found"}
	page       = response{200, "<html>"}
	rbac403    = response{403, `{"kind": "Status", "message": "forbidden"}`}
	gateway403 = response{403, "denied"}
)

func serving(readyz, api response) apiserver.Getter {
	return func(_ context.Context, path string) (int, []byte, error) {
		got := map[string]response{"/readyz": readyz, "/api": api}[path]
		return got.code, []byte(got.body), nil
	}
}

func TestOnlyAReadyAPIServerPassesTheReadyCheck(t *testing.T) {
	for name, tc := range map[string]struct {
		readyz, api response
		state       wait.State
		is          error
	}{
		"ready":                       {ok, discovery, wait.Ready, nil},
		"ready, discovery forbidden":  {ok, rbac403, wait.Ready, nil},
		"no readyz":                   {plain404, discovery, wait.Ready, nil},
		"readyz is a web page":        {page, discovery, wait.Ready, nil},
		"readyz redirects":            {response{302, ""}, discovery, wait.Ready, nil},
		"readyz is not implemented":   {response{501, ""}, discovery, wait.Ready, nil},
		"the gateway forbids readyz":  {gateway403, discovery, wait.Ready, nil},
		"404 to everything":           {plain404, plain404, wait.Pending, apiserver.ErrNotAPIServer},
		"a 404 Status to everything":  {response{404, `{"kind": "Status"}`}, response{404, `{"kind": "Status"}`}, wait.Pending, apiserver.ErrNotAPIServer},
		"ok to everything":            {ok, ok, wait.Pending, apiserver.ErrNotAPIServer},
		"a page to everything":        {page, page, wait.Pending, apiserver.ErrNotAPIServer},
		"empty JSON to everything":    {response{200, "{}"}, response{200, "{}"}, wait.Pending, apiserver.ErrNotAPIServer},
		"the gateway's own readyz":    {ok, plain404, wait.Pending, apiserver.ErrNotAPIServer},
		"the gateway forbids the API": {ok, gateway403, wait.Denied, nil},
		"no server behind a gateway":  {plain404, response{503, ""}, wait.Pending, nil},
		"starting":                    {response{500, "[-]etcd failed"}, discovery, wait.Pending, apiserver.ErrNotReady},
		"stopping":                    {response{429, "apiserver is shutting down"}, discovery, wait.Pending, apiserver.ErrNotReady},
		"RBAC is not loaded":          {rbac403, rbac403, wait.Denied, nil},
		"wrong token, no readyz":      {plain404, response{401, ""}, wait.Denied, nil},
	} {
		t.Run(name, func(t *testing.T) {
			err := new(apiserver.ReadyCheck).Check(t.Context(), "host", serving(tc.readyz, tc.api))
			if tc.state == wait.Ready {
				if err != nil {
					t.Fatal(err)
				}
				return
			}
			waittest.WantError(t, err, tc.state, "host")
			for _, kind := range []error{apiserver.ErrNotAPIServer, apiserver.ErrNotReady} {
				if errors.Is(err, kind) != errors.Is(tc.is, kind) {
					t.Errorf("%v: wrong about %q", err, kind)
				}
			}
		})
	}
}

func TestABrief403OnReadyzHoldsAndALastingOneDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var check apiserver.ReadyCheck
		passes := func(readyz, api response) bool {
			return check.CheckNow(t.Context(), "host", serving(readyz, api)) == nil
		}
		// The second round is a restart, which is held again.
		for range 2 {
			passes(rbac403, rbac403)
			time.Sleep(time.Minute)
			for second := range 7 {
				if got := passes(rbac403, discovery); got != (second >= 5) {
					t.Errorf("after %d s: passes is %t", second, got)
				}
				time.Sleep(time.Second)
			}
		}
	})
}

func TestOneCheckTellsALasting403OnReadyzFromAStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		err := new(apiserver.ReadyCheck).Check(t.Context(), "host", serving(rbac403, discovery))
		if took := time.Since(began); err != nil || took != 5*time.Second {
			t.Errorf("a lasting 403 gave %v after %s", err, took)
		}

		began = time.Now()
		err = new(apiserver.ReadyCheck).Check(t.Context(), "host", func(ctx context.Context, path string) (int, []byte, error) {
			if time.Since(began) < 2*time.Second {
				return serving(rbac403, discovery)(ctx, path)
			}
			return serving(response{500, "[-]informer-sync failed"}, discovery)(ctx, path)
		})
		waittest.WantError(t, err, wait.Pending, "informer-sync")

		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		waittest.WantError(t, new(apiserver.ReadyCheck).Check(short, "host", serving(rbac403, discovery)), wait.Pending, "refuses /readyz")
	})
}
