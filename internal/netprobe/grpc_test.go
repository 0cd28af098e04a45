package netprobe

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// serveGRPC starts a server with the given health service, or with none if that is nil.
func serveGRPC(t *testing.T, service *health.Server, options ...grpc.ServerOption) Address {
	t.Helper()
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	server := grpc.NewServer(options...)
	if service != nil {
		healthpb.RegisterHealthServer(server, service)
	}
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return must(ParseAddress(listener.Addr().String()))
}

func TestGRPCIsReadyOnlyWhenServing(t *testing.T) {
	service := health.NewServer()
	probe := GRPC{Address: serveGRPC(t, service), Plaintext: true}
	waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Ready, "SERVING")

	probe.Service = "shop.Orders"
	waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Pending, `does not know the service "shop.Orders"`)
	for serving, want := range map[healthpb.HealthCheckResponse_ServingStatus]wait.State{0: wait.Pending, 1: wait.Ready, 2: wait.Pending, 9: wait.Pending} {
		service.SetServingStatus("shop.Orders", serving)
		waittest.Want(t, verdictOf(probe.Check(t.Context())), want, serving.String())
	}

	probe.Address = serveGRPC(t, nil)
	waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Pending, "Unimplemented", "grpc.health.v1.Health")
}

func TestGRPCSendsItsHeadersAndNeverQuotesAnError(t *testing.T) {
	var seen recorder[string]
	for code, says := range map[codes.Code]string{codes.Unauthenticated: "credentials", codes.Unavailable: "backends", codes.ResourceExhausted: "poll_interval"} {
		address := serveGRPC(t, health.NewServer(), grpc.UnaryInterceptor(func(ctx context.Context, _ any, _ *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
			got, _ := metadata.FromIncomingContext(ctx)
			seen.add(strings.Join([]string{got[":authority"][0], got["x-key"][0], got["authorization"][0]}, " "))
			return nil, status.Error(code, "bad key s3cret")
		}))
		probe := GRPC{Address: address, Plaintext: true}
		probe.Header = http.Header{"X-Key": {"s3cret"}, "Host": {"app.test"}}
		probe.Token = func(context.Context) (string, error) { return "token", nil }
		waittest.Want(t, verdictOf(probe.Check(t.Context())), wait.Pending, code.String(), says, "!s3cret")
	}
	if got := seen.all(); len(got) != 3 || got[0] != "app.test s3cret Bearer token" {
		t.Errorf("the server got %q", got)
	}
}

func TestGRPCSaysWhyItCannotConnect(t *testing.T) {
	ca := pki.NewCA("site")
	config := ca.Server("app.test").TLSConfig()
	secure := serveGRPC(t, health.NewServer(), grpc.Creds(credentials.NewTLS(config)))
	config = config.Clone()
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool()
	mutual := serveGRPC(t, health.NewServer(), grpc.Creds(credentials.NewTLS(config)))
	certificates := ca.Client("gate").TLSConfig().Certificates
	app := Address{"app.test", "443"}
	via, _ := httpProxy(t, secure)
	offering := func(protocols ...string) Address {
		config := ca.Server().TLSConfig()
		config.NextProtos = protocols
		return listen(t, func(conn net.Conn) { io.Copy(io.Discard, tls.Server(conn, config)) })
	}
	gateway := addressOfServer(serveTLS(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "s3cret", http.StatusBadGateway) }))
	web := addressOfServer(serve(t, func(http.ResponseWriter, *http.Request) {}))

	for name, tc := range map[string]struct {
		probe GRPC
		state wait.State
		says  string
	}{
		"trusted":            {GRPC{Address: app, Client: Client{ConnectTo: secure, Roots: ca.Pool()}}, wait.Ready, ""},
		"through a proxy":    {GRPC{Address: app, Client: Client{Proxy: via, Roots: ca.Pool()}}, wait.Ready, ""},
		"insecure":           {GRPC{Address: secure, Client: Client{Insecure: true}}, wait.Ready, ""},
		"client certificate": {GRPC{Address: mutual, Client: Client{Insecure: true, Certificates: certificates}}, wait.Ready, ""},
		"none":               {GRPC{Address: mutual, Client: Client{Insecure: true}}, wait.Pending, "none was sent"},
		"untrusted":          {GRPC{Address: app, Client: Client{ConnectTo: secure}}, wait.Pending, "untrusted certificate"},
		"another name":       {GRPC{Address: Address{"other.test", "443"}, Client: Client{ConnectTo: secure, Roots: ca.Pool()}}, wait.Pending, "not valid for other.test"},
		"no ALPN":            {GRPC{Address: offering(), Client: Client{Insecure: true}}, wait.Pending, "does not offer HTTP/2 in the TLS handshake (ALPN)"},
		"another protocol":   {GRPC{Address: offering("http/1.1"), Client: Client{Insecure: true}}, wait.Pending, "(ALPN)"},
		"a gateway's page":   {GRPC{Address: gateway, Client: Client{Insecure: true}}, wait.Pending, "the answer is HTTP 502 and not gRPC"},
		"HTTP/1.1":           {GRPC{Address: web, Plaintext: true}, wait.Pending, "does not speak HTTP/2 without TLS"},
		"closed port":        {GRPC{Address: closedPort(t)}, wait.Pending, "connection refused"},
		"TLS to plaintext":   {GRPC{Address: serveGRPC(t, health.NewServer())}, wait.Pending, "plaintext = true"},
		"plaintext to TLS":   {GRPC{Address: secure, Plaintext: true}, wait.Pending, "may expect TLS"},
	} {
		t.Run(name, func(t *testing.T) { waittest.Want(t, verdictOf(tc.probe.Check(t.Context())), tc.state, tc.says) })
	}
}

func TestGRPCEndsWithItsContext(t *testing.T) {
	silent := listen(t, func(conn net.Conn) { io.Copy(io.Discard, conn) })
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	waittest.Want(t, verdictOf(GRPC{Address: silent, Plaintext: true}.Check(ctx)), wait.Pending, "did not answer in time")
}
