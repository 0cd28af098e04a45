package kube_test

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"terraform-provider-readiness/internal/kube"
	"terraform-provider-readiness/internal/kube/apiserver"
	"terraform-provider-readiness/internal/kube/connection"
	"terraform-provider-readiness/internal/kube/endpoint"
	"terraform-provider-readiness/internal/kube/kubetest"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestEachAnswerIsJudgedWithNoRetry(t *testing.T) {
	for name, tc := range map[string]struct {
		handler   http.Handler
		state     wait.State
		want      string
		throttled bool
	}{
		"dead token":   {controlplane.Refuse(401), wait.Denied, "rejected the credentials", false},
		"forbidden":    {controlplane.Refuse(403), wait.Denied, "refuses /readyz (403)", false},
		"rate limit":   {controlplane.Refuse(429), wait.Pending, "fewer requests", true},
		"cold cache":   {kubetest.Answering(429, `{"kind": "Status", "message": "storage is (re)initializing"}`), wait.Pending, "initializing", false},
		"stopping":     {kubetest.Answering(429, "The apiserver is shutting down, please try again later."), wait.Pending, "shutting down", false},
		"starting":     {kubetest.Answering(500, "[+]ping ok\n[-]etcd failed: reason withheld\n"), wait.Pending, "not ready: /readyz answers 500, failing checks: etcd", false},
		"echoing page": {kubetest.Answering(502, "Authorization: hunter2"), wait.Pending, "502, Bad Gateway", false},
		"redirect":     {kubetest.Answering(302, ""), wait.Pending, "answers 302", false},
		"login page":   {kubetest.Answering(200, "<html>"), wait.Pending, "as a Kubernetes API server does", false},
		"only version": {kubetest.Answers{"/version": "{}"}, wait.Pending, "does not answer /api as a Kubernetes API server does: it answers 404", false},
	} {
		t.Run(name, func(t *testing.T) {
			front := kubetest.FakeServer(t, tc.handler)
			verdict := kubetest.CheckEndpoint(t, kubetest.SettingsFor(front.Connection))
			waittest.Want(t, verdict, tc.state, tc.want, front.Address)
			kubetest.WantNoText(t, waittest.Text(verdict), "hunter2")
			if verdict.Pacing.Throttled != tc.throttled || len(slices.Compact(front.Requests())) != len(front.Requests()) {
				t.Errorf("throttled is %t after %v", verdict.Pacing.Throttled, front.Requests())
			}
		})
	}
}

func TestAnotherServersReadyzIsNoProof(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.Answers{"/readyz": "ok", "/api": "{}"})
	waittest.Want(t, kubetest.CheckEndpoint(t, kubetest.SettingsFor(front.Connection)), wait.Pending, "does not answer /api")
}

func TestAFixedTokenThatStopsWorkingHasProbablyExpired(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.Healthy())
	probe := endpoint.Endpoint{}.Probe(kubetest.MustSource(t, kubetest.SettingsFor(front.Connection))).Check
	waittest.Want(t, kubetest.CheckWith(t, probe), wait.Ready)
	front.Handle(controlplane.Refuse(401))
	for range 2 {
		waittest.Want(t, kubetest.CheckWith(t, probe), wait.Denied, "worked earlier and has probably expired", "exec block")
	}
}

func TestTheRightHostWithTheWrongCAStopsAfterTheGrace(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.Healthy())
	front.Present(pki.NewCA("Public Roots").Server())
	policy := wait.Policy{Timeout: time.Hour, PollInterval: 10 * time.Millisecond, DenialGrace: 50 * time.Millisecond}
	subject := wait.Probes[struct{}]{Probe: endpoint.Endpoint{}.Probe(kubetest.MustSource(t, kubetest.SettingsFor(front.Connection))).Check}
	_, err := wait.Until(t.Context(), policy, subject, func(wait.Change) {})

	gaveUp, ok := errors.AsType[*wait.Error](err)
	if !ok || gaveUp.StopReason != wait.StopDenied || len(gaveUp.Timeline) != 1 || len(front.Requests()) > 0 {
		t.Fatalf("got %#v after %v", err, front.Requests())
	}
	waittest.Want(t, gaveUp.Last, wait.Denied, front.Address, "Public Roots", "unknown authority", "DNS endpoint, takes the system roots")
}

func TestFailuresBelowHTTP(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.Healthy())
	front.Present(front.CA.Issue(x509.Certificate{NotAfter: time.Now().Add(-time.Minute), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}))
	waittest.Want(t, kubetest.CheckEndpoint(t, kubetest.SettingsFor(front.Connection)), wait.Denied, "has expired")
	front.Down()
	waittest.Want(t, kubetest.CheckEndpoint(t, kubetest.SettingsFor(front.Connection)), wait.Pending, "cannot connect to "+front.Address+": connection refused")

	plain := httptest.NewServer(kubetest.Healthy())
	defer plain.Close()
	waittest.Want(t, kubetest.CheckEndpoint(t, connection.Settings{Host: new(plain.Listener.Addr().String())}), wait.Pending, "does not speak TLS")
	waittest.Want(t, kubetest.CheckEndpoint(t, connection.Settings{Host: &plain.URL}), wait.Ready)

	for want, err := range map[string]error{
		"the name a does not resolve":                     &net.OpError{Op: "dial", Err: &net.DNSError{Name: "a", IsNotFound: true}},
		"a did not answer in time":                        context.DeadlineExceeded,
		"a closed the connection before it answered":      &net.OpError{Op: "read", Source: &net.TCPAddr{Port: 50123}, Err: os.NewSyscallError("read", syscall.ECONNRESET)},
		"a reset the request before it answered (HTTP/2)": errors.New("stream error: stream ID 7; CANCEL"),
	} {
		if got := apiserver.JudgeTransport("a", err); got.State != wait.Pending || got.Reason != want {
			t.Errorf("got %s: %s, want %s", got.State, got.Reason, want)
		}
	}
}

func TestEachEndpointLookHasOneNewConnection(t *testing.T) {
	front := kubetest.FakeServer(t, kubetest.Healthy())
	probe := endpoint.Endpoint{}.Probe(kubetest.MustSource(t, kubetest.SettingsFor(front.Connection))).Check
	for range 3 {
		waittest.Want(t, kubetest.CheckWith(t, probe), wait.Ready)
	}
	if got := front.Connections(); got != 3 {
		t.Errorf("3 checks made %d connections", got)
	}
}

type forgetful struct {
	connection.Source
	forgotten atomic.Int32
}

func (f *forgetful) Forget() { f.forgotten.Add(1) }

func TestTheSourceIsToldOnlyOfFailuresThatMayBeItsOwn(t *testing.T) {
	front := kubetest.FakeServer(t, controlplane.Refuse(403))
	source := &forgetful{Source: kubetest.MustSource(t, kubetest.SettingsFor(front.Connection))}
	client := kube.NewClient(source)
	defer client.Disconnect()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for i, step := range []struct {
		ctx    context.Context
		before func()
		want   int32
	}{
		{t.Context(), func() {}, 0},
		{cancelled, func() {}, 0},
		{t.Context(), func() { front.Handle(controlplane.Refuse(401)) }, 1},
		{t.Context(), func() { front.Handle(kubetest.Answers{}) }, 2},
		{t.Context(), front.Down, 3},
	} {
		step.before()
		if err := client.Readyz(step.ctx); err == nil || source.forgotten.Load() != step.want {
			t.Errorf("step %d: %v, and forgotten %d times", i, err, source.forgotten.Load())
		}
	}
}
