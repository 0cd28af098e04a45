// Package relay is a TLS reverse proxy on loopback that shares one cluster's connection with other
// providers. Its address is known before the cluster exists, and it holds requests while the
// cluster cannot answer them.
//
// A request passes through these parts in order: handler authenticates the client, holdingTransport retries
// until the cluster takes the request, exchange makes one attempt, and upstream provides a
// connection to a server that has passed the readiness check.
package relay
