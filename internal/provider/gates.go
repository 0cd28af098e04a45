package provider

import "terraform-provider-readiness/internal/gate"

// definition is a gate of this provider.
type definition[Args, Out any] = gate.Definition[*env, Args, Out]

// gates lists every gate. Each is offered as a resource, a data source, an action and a command.
var gates = []gate.Gate[*env]{
	// Google Cloud
	backendServiceGate,
	computeUnusedGate,
	gkeClusterGate,
	gkeFleetGate,
	gkeNEGGate,
	googleAccessGate,
	googleResourceGate,
	networkPeeringGate,
	sqlInstanceGate,

	// Kubernetes
	helmReleaseGate,
	kubeAdmissionGate,
	kubeEndpointGate,
	kubeGoneGate,
	kubeManifestGate,
	kubeObjectGate,

	// The network
	dnsGate,
	grpcGate,
	httpGate,
	tcpGate,
}
