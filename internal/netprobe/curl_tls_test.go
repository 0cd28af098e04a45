package netprobe

import (
	"bufio"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/sandbox/pki"
)

// issued is a certificate of any shape, which can sign others.
type issued struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// issue signs a template with parent, or with its own key if that is nil. Without a key, it makes one.
func issue(parent *issued, template x509.Certificate, key crypto.Signer) *issued {
	if key == nil {
		key = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	}
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	template.NotBefore = time.Now().Add(-2 * time.Hour)
	if parent == nil {
		parent = &issued{&template, key}
	}
	der := must(x509.CreateCertificate(rand.Reader, &template, parent.certificate, key.Public(), parent.key))
	return &issued{must(x509.ParseCertificate(der)), key}
}

func authority(name string) x509.Certificate {
	return x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
}

func leaf(commonName string, names ...string) x509.Certificate {
	return x509.Certificate{Subject: pkix.Name{CommonName: commonName}, DNSNames: names}
}

func (i *issued) pem() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.certificate.Raw}))
}

// with returns the certificate and its key, followed by others.
func (i *issued) with(others ...*issued) pki.Certificate {
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(i.key))})
	chain := pki.Certificate{CertPEM: i.pem(), KeyPEM: string(key)}
	for _, other := range others {
		chain.CertPEM += other.pem()
	}
	return chain
}

// serveWith starts a TLS server, and returns its URL under the name site.
func serveWith(t *testing.T, certificate pki.Certificate, change func(*tls.Config)) string {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.EnableHTTP2 = true
	server.TLS = certificate.TLSConfig()
	server.TLS.NextProtos = []string{"h2", "http/1.1"}
	if change != nil {
		change(server.TLS)
	}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return named(server.URL)
}

// serveOpenSSL starts a TLS 1.2 server for what Go's cannot do, and returns its URL under the name site.
// With renegotiate, it asks for a client certificate after the request, and answers only if it gets one.
func serveOpenSSL(t *testing.T, certificate pki.Certificate, renegotiate bool, flags ...string) string {
	t.Helper()
	args := []string{"s_server", "-tls1_2", "-accept", "127.0.0.1:0", "-cert", writeFile(t, certificate.CertPEM), "-key", writeFile(t, certificate.KeyPEM)}
	cmd := exec.CommandContext(t.Context(), program(t, "openssl"), append(args, flags...)...)
	commands := must(cmd.StdinPipe())
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	// s_server prints what it receives, and sends what it is given, apart from commands of one letter.
	converse := func() {
		answered := false
		for lines.Scan() {
			isRequest := strings.HasPrefix(lines.Text(), "GET ")
			switch {
			case isRequest && renegotiate:
				answered = false
				io.WriteString(commands, "R\n")
			case isRequest, strings.HasPrefix(lines.Text(), "depth=0") && !answered:
				answered = true
				io.WriteString(commands, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
			}
		}
	}
	var printed []string
	for lines.Scan() {
		if address, ok := strings.CutPrefix(lines.Text(), "ACCEPT "); ok {
			go converse()
			return named("https://" + address)
		}
		printed = append(printed, lines.Text())
	}
	t.Fatalf("openssl s_server did not start; this test needs OpenSSL 3: %q", printed)
	return ""
}

func TestServerCertificatesAsCurl(t *testing.T) {
	root := issue(nil, authority("root"), nil)
	middle := issue(root, authority("issuing"), nil)
	other := issue(nil, authority("other"), nil)
	good := issue(middle, leaf("app", site), nil)
	selfSigned := issue(nil, leaf(site, site), nil)
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	changed := func(template x509.Certificate, change func(*x509.Certificate)) x509.Certificate {
		change(&template)
		return template
	}
	expire := func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }
	expiredMiddle := issue(root, changed(authority("issuing"), expire), middle.key)
	constrained := issue(root, changed(authority("constrained"), func(c *x509.Certificate) { c.PermittedDNSDomains = []string{"other.test"} }), nil)
	notCA := issue(root, leaf("not a CA", "other.test"), nil)
	unmarkedRoot := issue(nil, x509.Certificate{Subject: pkix.Name{CommonName: "unmarked"}, KeyUsage: x509.KeyUsageCertSign}, nil)
	at := func(certificate pki.Certificate) string { return serveWith(t, certificate, nil) }
	fromRoot := func(template x509.Certificate) string { return at(issue(root, template, nil).with()) }
	byAddress := func(url string) string { return strings.Replace(url, site, "127.0.0.1", 1) }
	wildcard := func(url string) string { return strings.Replace(url, site, "a."+site, 1) }

	compareWithCurl(t, map[string]request{
		"a chain":                   {url: at(good.with(middle)), ca: root.pem()},
		"out of order, with extras": {url: at(good.with(other, root, middle, middle)), ca: root.pem()},
		"an expired copy of the CA": {url: at(good.with(expiredMiddle, middle)), ca: root.pem(), curl: curlVaries},
		"trusting the issuing CA":   {url: at(good.with()), ca: middle.pem()},
		"trusting the leaf":         {url: at(good.with()), ca: good.pem()},
		"self-signed and trusted":   {url: at(selfSigned.with()), ca: selfSigned.pem()},
		"a bundle":                  {url: at(good.with(middle)), ca: "# other\n" + other.pem() + "# ours\n" + root.pem()},
		"Ed25519":                   {url: at(issue(root, leaf("app", site), edKey).with()), ca: root.pem()},
		"capitals and a last dot":   {url: strings.Replace(at(good.with(middle)), site, "APP.localhost.", 1), connectTo: "127.0.0.1", ca: root.pem()},
		"a wildcard":                {url: wildcard(fromRoot(leaf("app", "*."+site))), ca: root.pem()},
		"only a common name":        {url: fromRoot(leaf(site)), ca: root.pem()},
		"self-signed, common name":  func() request { c := issue(nil, leaf(site), nil); return request{url: at(c.with()), ca: c.pem()} }(),
		"a wildcard common name":    {url: wildcard(fromRoot(leaf("*." + site))), ca: root.pem()},
		"an address as common name": {url: byAddress(fromRoot(leaf("127.0.0.1"))), ca: root.pem()},
		"insecure":                  {url: fromRoot(changed(leaf("other.test"), expire)), insecure: true},

		"another common name":        {url: fromRoot(leaf("other.test")), ca: root.pem(), curl: curlRefuses, refusal: "it is for other.test"},
		"common name and other name": {url: fromRoot(leaf(site, "other.test")), ca: root.pem(), curl: curlRefuses, refusal: "it is for other.test"},
		"common name, other CA":      {url: fromRoot(leaf(site)), ca: other.pem(), curl: curlRefuses, refusal: "untrusted"},
		"common name, constrained":   {url: at(issue(constrained, leaf(site), nil).with(constrained)), ca: root.pem(), curl: curlRefuses, refusal: "may not issue"},
		"constrained":                {url: at(issue(constrained, leaf("app", site), nil).with(constrained)), ca: root.pem(), curl: curlRefuses, refusal: "may not issue"},
		"no intermediate":            {url: at(good.with()), ca: root.pem(), curl: curlRefuses, refusal: "sent no intermediate"},
		"self-signed":                {url: at(selfSigned.with()), ca: root.pem(), curl: curlRefuses, refusal: "is self-signed"},
		"a CA made again":            {url: fromRoot(leaf("app", site)), ca: issue(nil, authority("root"), nil).pem(), curl: curlRefuses, refusal: "another key"},
		"expired":                    {url: fromRoot(changed(leaf("app", site), expire)), ca: root.pem(), curl: curlRefuses, refusal: "that has expired"},
		"an expired CA":              {url: at(good.with(expiredMiddle)), ca: root.pem(), curl: curlRefuses, refusal: "whose CA has expired"},
		"issued by a leaf":           {url: at(issue(notCA, leaf("app", site), nil).with(notCA)), ca: root.pem(), curl: curlRefuses, refusal: "issuer is not a CA"},
		"for clients only": {
			url: fromRoot(changed(leaf("app", site), func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth} })),
			ca:  root.pem(), curl: curlRefuses, refusal: "extended key usage",
		},
		"an unknown critical extension": {
			url: fromRoot(changed(leaf("app", site), func(c *x509.Certificate) {
				c.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 999, 1}, Critical: true, Value: asn1.NullBytes}}
			})),
			ca: root.pem(), curl: curlRefuses, refusal: "unhandled critical extension",
		},

		"SHA-1": {
			url: fromRoot(changed(leaf("app", site), func(c *x509.Certificate) { c.SignatureAlgorithm = x509.ECDSAWithSHA1 })),
			ca:  root.pem(), curl: curlVaries, refusal: "SHA-1", listed: "SHA-1",
		},
		"a root that is not marked as a CA": {
			url: at(issue(unmarkedRoot, leaf("app", site), nil).with()),
			ca:  unmarkedRoot.pem(), curl: curlVaries, refusal: "issuer is not a CA", listed: "not marked as a CA",
		},
	})
}

func TestHandshakesAsCurl(t *testing.T) {
	root := issue(nil, authority("root"), nil)
	middle := issue(root, authority("issuing"), nil)
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	server := issue(root, leaf("app", site), rsaKey).with()
	client := issue(middle, leaf("gate"), nil)
	at := func(change func(*tls.Config)) string { return serveWith(t, server, change) }
	only := func(version uint16, suites ...uint16) string {
		return at(func(c *tls.Config) {
			c.MinVersion = version
			c.MaxVersion = version
			c.CipherSuites = suites
			c.NextProtos = []string{"http/1.1"}
		})
	}
	// mutual names only the root when it asks for a certificate, and knows the issuing CA itself.
	mutual := func(version uint16) string {
		return at(func(c *tls.Config) {
			c.MaxVersion = version
			c.ClientAuth = tls.RequireAnyClientCert
			c.ClientCAs = x509.NewCertPool()
			c.ClientCAs.AddCert(root.certificate)
			c.VerifyConnection = func(state tls.ConnectionState) error {
				return state.PeerCertificates[0].CheckSignatureFrom(middle.certificate)
			}
		})
	}
	negative := must(exec.CommandContext(t.Context(), program(t, "openssl"), "req", "-x509", "-key", writeFile(t, server.KeyPEM),
		"-subj", "/CN="+site, "-set_serial", "-5").Output())

	cases := map[string]request{
		"TLS 1.3":           {url: only(tls.VersionTLS13)},
		"TLS 1.2":           {url: only(tls.VersionTLS12)},
		"RSA key exchange":  {url: only(tls.VersionTLS12, tls.TLS_RSA_WITH_AES_256_GCM_SHA384), curl: curlVaries},
		"RSA and CBC":       {url: only(tls.VersionTLS12, tls.TLS_RSA_WITH_AES_128_CBC_SHA), curl: curlVaries},
		"CBC with SHA-256":  {url: only(tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256)},
		"ChaCha20":          {url: only(tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256)},
		"P-521":             {url: at(func(c *tls.Config) { c.CurvePreferences = []tls.CurveID{tls.CurveP521} })},
		"no ALPN":           {url: at(func(c *tls.Config) { c.NextProtos = []string{} })},
		"only HTTP/2":       {url: at(func(c *tls.Config) { c.NextProtos = []string{"h2"} })},
		"a negative serial": {url: serveOpenSSL(t, pki.Certificate{CertPEM: string(negative), KeyPEM: server.KeyPEM}, false), insecure: true},

		"client certificate, TLS 1.3": {url: mutual(tls.VersionTLS13), certificate: client.with()},
		"client certificate, TLS 1.2": {url: mutual(tls.VersionTLS12), certificate: client.with()},
		"client chain":                {url: mutual(tls.VersionTLS13), certificate: client.with(middle, root)},
		"RSA client certificate":      {url: mutual(tls.VersionTLS12), certificate: issue(middle, leaf("gate"), rsaKey).with()},
		"asked for by renegotiation":  {url: serveOpenSSL(t, server, true, "-no_resumption_on_reneg", "-CAfile", writeFile(t, root.pem())), certificate: client.with(middle)},
		"optional, and none given":    {url: at(func(c *tls.Config) { c.ClientAuth = tls.RequestClientCert })},
		"required, and none given":    {url: mutual(tls.VersionTLS12), curl: curlRefuses, refusal: "client_cert_pem"},

		"RC4":              {url: only(tls.VersionTLS12, tls.TLS_RSA_WITH_RC4_128_SHA), curl: curlRefuses, refusal: "cipher suite"},
		"TLS 1.1":          {url: only(tls.VersionTLS11), curl: curlVaries, refusal: "neither TLS 1.2 nor TLS 1.3", listed: "TLS 1.0 or 1.1"},
		"CBC with SHA-384": {url: serveOpenSSL(t, server, false, "-cipher", "ECDHE-RSA-AES256-SHA384"), curl: curlVaries, refusal: "cipher suite", listed: "SHA-384"},
	}
	for name, c := range cases {
		if !c.insecure {
			c.ca = root.pem()
			cases[name] = c
		}
	}
	compareWithCurl(t, cases)
}
