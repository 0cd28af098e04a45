// Package transport opens the connections of every client: Google, Kubernetes, the relay and the
// network gates. They therefore dial, use proxies and repeat a rate-limited request in the same way.
// Package neterr words the errors that have no verdict yet.
package transport
