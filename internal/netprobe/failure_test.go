package netprobe

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"testing"

	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

func TestAMissingClientCertificateIsToldFromARefusedOne(t *testing.T) {
	ca := pki.NewCA("site")
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		config := ca.Server().TLSConfig()
		config.MaxVersion, config.ClientAuth, config.ClientCAs = version, tls.RequireAndVerifyClientCert, ca.Pool()
		mutual := listen(t, func(conn net.Conn) {
			_ = tls.Server(conn, config).HandshakeContext(t.Context())
			// Closing at once could reset the connection before the client reads the alert.
			_, _ = io.Copy(io.Discard, conn)
		})
		probe := get("https://" + mutual.String())
		probe.Insecure = true
		waittest.Want(t, checkHTTP(t, probe), wait.Pending, "requires a client certificate, and none was sent", "client_cert_pem", "!refused")

		probe.Certificates = pki.NewCA("other").Client("gate").TLSConfig().Certificates
		waittest.Want(t, checkHTTP(t, probe), wait.Pending, "refused the client certificate", "!none was sent")

		probe.URL = must(ParseURL(serve(t, http.RedirectHandler(probe.URL.String(), http.StatusFound).ServeHTTP).URL))
		waittest.Want(t, checkHTTP(t, probe), wait.Pending, "none was sent", "does not follow a redirect")
	}
}

func TestPlainHTTPToAPortThatHangsUpSuggestsTLS(t *testing.T) {
	config := pki.NewCA("site").Server().TLSConfig()
	secure := listen(t, func(conn net.Conn) { _ = tls.Server(conn, config).HandshakeContext(t.Context()) })
	waittest.Want(t, checkHTTP(t, get("http://"+secure.String())), wait.Pending, "the port may expect TLS", "https://")

	hangsUp := listen(t, func(net.Conn) {})
	waittest.Want(t, checkHTTP(t, get("https://"+hangsUp.String())), wait.Pending, "closed the connection", "!expect TLS")
}
