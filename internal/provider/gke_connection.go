package provider

import "terraform-provider-readiness/internal/gate"

type gkeConnectionArgs struct {
	Cluster  string `tfsdk:"cluster"`
	Project  string `tfsdk:"project"`
	Location string `tfsdk:"location"`
	Endpoint string `tfsdk:"endpoint"`
}

var gkeConnectionBlock = gate.Block{
	Name:        "gke",
	Description: "A GKE cluster. Its address, CA and a token are looked up live with the provider's Google credentials, and renewed.",
	Attributes: []gate.Attribute{
		{Name: "cluster", Required: true, Description: "The cluster's id, self link or name."},
		{Name: "project", Description: "The project of a bare name. Defaults to the provider's."},
		{Name: "location", Description: "The zone or region of a bare name. Defaults to the provider's."},
		{Name: "endpoint", Check: gate.OneOf("auto", "public", "private", "dns"), Description: "Which endpoint to dial: `auto` (default), `public`, `private` or `dns`."},
	},
}
