// Package connection finds a cluster's address, CA and credentials in settings, kubeconfigs and
// the output of programs. Package apiserver connects with them.
package connection
