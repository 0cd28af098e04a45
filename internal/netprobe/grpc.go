package netprobe

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// GRPC is a server whose standard health service must answer SERVING.
type GRPC struct {
	Client
	// Address has a port.
	Address Address
	// Service is the name to ask about. Empty means the server as a whole.
	Service   string
	Plaintext bool
}

var (
	metadataName  = input.LazyRegexp(`^[0-9a-z_.-]+$`)
	metadataValue = input.LazyRegexp(`^[ -~]*$`)
)

// CheckMetadata validates request headers by gRPC's rules, which are stricter than HTTP's.
func CheckMetadata(name, value string) error {
	switch name = strings.ToLower(name); {
	case !metadataName().MatchString(name):
		return errors.New("a gRPC header's name may have only letters, digits, hyphens, underscores and dots")
	case strings.HasPrefix(name, "grpc-"), name == "content-type", name == "te", name == "user-agent":
		return errors.New("gRPC sets the header " + name + " itself")
	case !strings.HasSuffix(name, "-bin") && !metadataValue().MatchString(strings.TrimSpace(value)):
		return errors.New("the value of the header " + name + " must be printable ASCII")
	}
	return nil
}

// Check calls grpc.health.v1.Health/Check on a new connection.
func (g GRPC) Check(ctx context.Context) (struct{}, wait.Verdict) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	to := Address{Host: cmp.Or(g.ConnectTo.Host, g.Address.Host), Port: cmp.Or(g.ConnectTo.Port, g.Address.Port)}
	header, err := g.headers(ctx)
	if err != nil {
		return struct{}{}, wait.VerdictOf(err)
	}
	var network networkErrors
	try := &attempt{plaintext: g.Plaintext}
	answer, err := g.call(ctx, to, header, &network, try)
	if err == nil {
		return struct{}{}, g.judge(answer.GetStatus())
	}
	switch code := status.Code(err); {
	case code == codes.DeadlineExceeded, code == codes.Canceled:
		return struct{}{}, advice.Verdict(to.String(), context.DeadlineExceeded)
	case code == codes.Unavailable && network.first() != nil:
		return struct{}{}, try.explain(to, network.first())
	default:
		return struct{}{}, g.withHTTPCause(g.judgeError(code), err)
	}
}

// httpAnswer matches the gRPC library's message for an answer that is HTTP, but not gRPC.
var httpAnswer = input.LazyRegexp(`^unexpected HTTP status code received from server: (\d{3})`)

// withHTTPCause adds to a verdict what answered in place of gRPC. The library makes up a gRPC status for that.
func (g GRPC) withHTTPCause(verdict wait.Verdict, err error) wait.Verdict {
	message := status.Convert(err).Message()
	switch match := httpAnswer().FindStringSubmatch(message); {
	case match != nil:
		verdict.Reason += ", because the answer is HTTP " + match[1] + " and not gRPC"
	case strings.Contains(message, "error reading server preface"):
		verdict.Reason += ", because the server does not speak HTTP/2"
		if g.Plaintext {
			verdict.Reason += " without TLS"
			verdict.Hint = "If the port expects TLS, remove plaintext. " + verdict.Hint
		}
	}
	return verdict
}

func (g GRPC) call(ctx context.Context, to Address, header http.Header, network *networkErrors, try *attempt) (*health.HealthCheckResponse, error) {
	scheme, security := "https", credentials.NewTLS(g.tlsConfig(g.Address.Host, try))
	if g.Plaintext {
		scheme, security = "http", insecure.NewCredentials()
	}
	connect := func(context.Context, string) (net.Conn, error) {
		via, err := proxyFor(g.Proxy, scheme, g.Address, to)
		if err != nil {
			return nil, network.record(err)
		}
		conn, err := transport.Connect(ctx, to.String(), via)
		return conn, network.record(err)
	}
	// The dialer decides where to connect, so the target is only a label.
	client, err := grpc.NewClient("passthrough:///health",
		grpc.WithContextDialer(connect),
		grpc.WithTransportCredentials(recordingCredentials{TransportCredentials: security, serverName: g.Address.Host, errors: network}),
		grpc.WithAuthority(cmp.Or(header.Get("Host"), g.authority())),
		grpc.WithUserAgent(transport.UserAgent),
		grpc.WithMaxHeaderListSize(transport.MaxHeaderBytes),
	)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for name := range header {
		if name != "Host" {
			ctx = metadata.AppendToOutgoingContext(ctx, name, header.Get(name))
		}
	}
	defer network.stop()
	return health.NewHealthClient(client).Check(ctx, &health.HealthCheckRequest{Service: g.Service})
}

// authority returns the value of the :authority header. It leaves out the default port, since a load balancer's host rule seldom lists it.
func (g GRPC) authority() string {
	if g.Plaintext {
		return g.Address.String()
	}
	return strings.TrimSuffix(g.Address.String(), ":443")
}

func (g GRPC) judge(serving health.HealthCheckResponse_ServingStatus) wait.Verdict {
	if serving == health.HealthCheckResponse_SERVING {
		return wait.Readyf("the health service answers SERVING")
	}
	return wait.Pendingf("the health service answers %s", serving).Hintf("Check the service's logs, and what it depends on.")
}

// judgeError returns the verdict for a failed call. It never quotes the server's message, which may repeat the request's headers.
func (g GRPC) judgeError(code codes.Code) wait.Verdict {
	verdict := wait.Pendingf("the health check gets the gRPC status %s", code)
	switch code {
	case codes.NotFound:
		return wait.Pendingf("the health service does not know the service %q", g.Service).Because(wait.NotFound).
			Hintf("Use the name that the server registers, usually package.Service, or leave service out to ask about the whole server.")
	case codes.Unimplemented:
		return verdict.Hintf("The server must register grpc.health.v1.Health. A load balancer with no route for this host gives the same status.")
	case codes.Unauthenticated, codes.PermissionDenied:
		return verdict.Hintf("Check the credentials in request_headers or google_id_token_audience, and their grants.")
	case codes.ResourceExhausted:
		verdict.Pacing.Throttled = true
		return verdict.Hintf("Raise poll_interval.")
	default:
		return verdict.Hintf("Check that this port speaks gRPC over HTTP/2, the service's logs, and the backends if a load balancer is in front.")
	}
}
