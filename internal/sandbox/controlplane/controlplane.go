// Package controlplane runs a real etcd and kube-apiserver on loopback. There is no kubelet and no
// controller manager: a test writes every status itself, and nothing collects garbage or
// finishes deleting a namespace.
//
// Most tests share one server, and get a namespace of their own on it:
//
//	c := controlplane.Shared(t)
//	web := c.Apply(deploymentYAML)[0]
//	c.PatchStatus(web, `{observedGeneration: 1, replicas: 1, readyReplicas: 1}`)
//	config := `provider "readiness" {` + c.Block() + `}`
//
// To fake an outage, a refusal or another CA, put a [Front] before it. A server costs seconds of
// CPU each time it starts, so use [Started] or [Stopped] only to test a real start or restart.
// Programs that are not tests use [New] and [Client], which return errors.
package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"terraform-provider-readiness/internal/sandbox/child"
	"terraform-provider-readiness/internal/sandbox/pki"
)

// Options change a control plane. The zero value is a good one.
type Options struct {
	// Address is the loopback host:port to serve on; the default is a free one. To replace a
	// cluster in place, Kill it and give its Address to a new one, which is empty and has another CA.
	Address string
	// AdminTokens are more bearer tokens to accept as an administrator. See also AddToken.
	AdminTokens []string
	// Audit records every request, for AuditEvents.
	Audit bool
}

// ControlPlane is one cluster. Its address, CA, credentials and objects outlast Kill.
type ControlPlane struct {
	// Connection is the administrator's.
	Connection
	// Address is Host without its scheme.
	Address string
	// CA signs the server's certificate, and the client certificates that it accepts.
	CA *pki.CA
	// AdminCertificate is a client certificate with every permission.
	AdminCertificate pki.Certificate
	// Client acts as the administrator.
	Client *Client

	options            Options
	dir                string
	etcdAddress        string
	etcdPeerAddress    string
	tokens             *tokenReviewer
	mu                 sync.Mutex
	etcd, apiServer    *child.Process
	releaseWhenClosing []func()
}

// New prepares a control plane and starts nothing: connections to it are refused until Start.
func New(options Options) (_ *ControlPlane, err error) {
	cp := &ControlPlane{Address: options.Address, CA: pki.NewCA("sandbox cluster"), options: options}
	defer func() {
		if err != nil {
			cp.Close()
		}
	}()

	dir, remove, err := child.TempDir("readiness-cluster-")
	if err != nil {
		return nil, err
	}
	cp.dir = dir
	cp.releaseWhenClosing = append(cp.releaseWhenClosing, remove)
	for _, address := range []*string{&cp.Address, &cp.etcdAddress, &cp.etcdPeerAddress} {
		if *address != "" {
			continue
		}
		var release func()
		if *address, release, err = child.ReserveAddress(); err != nil {
			return nil, err
		}
		cp.releaseWhenClosing = append(cp.releaseWhenClosing, release)
	}

	cp.tokens = newTokenReviewer()
	cp.releaseWhenClosing = append(cp.releaseWhenClosing, cp.tokens.server.Close)
	cp.Connection = Connection{Host: "https://" + cp.Address, CAPEM: cp.CA.PEM, Token: "admin-" + rand.Text()}
	cp.AddToken(cp.Token, "admin", AdminGroup)
	for _, token := range options.AdminTokens {
		cp.AddToken(token, "guest-admin", AdminGroup)
	}
	cp.AdminCertificate = cp.CA.Client("admin", AdminGroup)
	cp.Client = newClient(cp.Host, cp.CA, cp.CA.Client(ClientUser, AdminGroup))
	cp.releaseWhenClosing = append(cp.releaseWhenClosing, cp.Client.http.CloseIdleConnections)
	return cp, cp.writeFiles()
}

// Start launches the API server and waits until it is ready.
func (cp *ControlPlane) Start(ctx context.Context) error {
	if err := cp.Launch(ctx); err != nil {
		return err
	}
	return cp.WaitReady(ctx)
}

// Launch starts the API server, and etcd the first time, and returns before the server listens.
func (cp *ControlPlane) Launch(ctx context.Context) (err error) {
	cp.mu.Lock()
	defer cp.mu.Unlock()
	if cp.apiServer != nil {
		return errors.New("the API server is already running")
	}
	if cp.etcd == nil {
		if cp.etcd, err = cp.startEtcd(ctx); err != nil {
			return err
		}
	}
	cp.apiServer, err = cp.startAPIServer(ctx)
	return err
}

// WaitReady returns within a few hundredths of a second of /readyz turning ok.
func (cp *ControlPlane) WaitReady(ctx context.Context) error {
	cp.mu.Lock()
	server := cp.apiServer
	cp.mu.Unlock()
	if server == nil {
		return errors.New("the API server has not been launched")
	}
	return cp.await(ctx, server, apiServerLog, func(ctx context.Context) error {
		_, err := cp.Client.Do(ctx, http.MethodGet, "/readyz", "", nil)
		return err
	})
}

// Kill ends the API server with SIGKILL, and keeps etcd.
func (cp *ControlPlane) Kill() {
	cp.mu.Lock()
	defer cp.mu.Unlock()
	if cp.apiServer != nil {
		cp.apiServer.Kill()
		cp.apiServer = nil
	}
}

// Close ends both servers and removes their files. The end of the program does the same.
func (cp *ControlPlane) Close() {
	cp.Kill()
	cp.mu.Lock()
	defer cp.mu.Unlock()
	if cp.etcd != nil {
		cp.etcd.Kill()
	}
	for _, release := range slices.Backward(cp.releaseWhenClosing) {
		release()
	}
	cp.releaseWhenClosing = nil
}

// startLimit is generous because a loaded machine is no reason to fail.
const startLimit = 5 * time.Minute

// await repeats check until it passes. Its error ends with the last of the server's log.
func (cp *ControlPlane) await(ctx context.Context, server *child.Process, log string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(40 * time.Millisecond):
			continue
		case <-server.Done():
			err = errors.New("it ended")
		case <-ctx.Done():
			err = errors.Join(ctx.Err(), err)
		}
		text, _ := os.ReadFile(cp.path(log))
		return fmt.Errorf("a server did not become ready: %w\n%s:\n%s", err, log, text[max(0, len(text)-3000):])
	}
}

func (cp *ControlPlane) path(name string) string { return filepath.Join(cp.dir, name) }
