// Package program runs the commands that print a kubeconfig or a credential. It caches their output,
// backs off when they fail, and keeps their arguments and output out of messages.
package program
