// Package kubelet stands in for the kubelet of one Node. It runs no container. It writes the Pod
// statuses and Events that a kubelet would, so that the real controllers have something to act on.
//
// What a container does depends on a word in the name of its image:
//
//	not-found  The registry has no such image.
//	::         The name is invalid.
//	crashing   The container exits with code 1 after 2 seconds, and never passes a readiness probe.
//	slow       The container takes 10 seconds to start, and is then healthy.
//
// Any other container is healthy: it runs until its Pod is deleted or, in a Job or as an init
// container, exits with code 0 after a second.
//
// Restart policies, restart back-off, readiness gates, and missing Secrets and ConfigMaps work as
// on a real Node. Commands, ports and probe settings are ignored, and there are no logs.
package kubelet
