package compute

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// holder is a resource that refers to another resource, so that Google refuses to delete the other resource.
type holder struct {
	id    string // the relative name
	kind  resourcename.Kind
	holds resourcename.Name
	// origin names the Service, Ingress or instance group that created the holder, if that is known.
	origin         string
	fromKubernetes bool
	purpose        string
}

// kubernetesName matches the names that GKE and its load balancer controllers give their resources.
var kubernetesName = input.LazyRegexp(`^(k8s[0-9]?|gke|gk3|gkegw[0-9]*)-`)

// holderOf returns c as a holder if c uses one of the resources. It returns false if c is deleted together with the
// resources or after the gate, because the gate would wait for c forever.
func holderOf(kind resourcename.Kind, c candidate, resources []heldResource) (holder, bool) {
	i := slices.IndexFunc(resources, func(r heldResource) bool { return r.usedBy(c) })
	if i < 0 || c.isGeneratedRoute() {
		return holder{}, false
	}
	// An allocated range can be deleted only after the connection, which waits for the gate.
	if c.Purpose == "VPC_PEERING" && resources[i].servicesPeering != "" {
		return holder{}, false
	}
	self, _ := resourcename.ParseLink(c.SelfLink)
	group, managed := c.manager()
	group.Kind = resourcename.InstanceGroups
	if slices.ContainsFunc(resources, func(r heldResource) bool { return sameResource(r.name, self) || sameResource(r.name, group) }) {
		return holder{}, false
	}

	h := holder{id: c.SelfLink, kind: kind, holds: resources[i].name, purpose: c.Purpose, origin: kubernetesOrigin(c.Description)}
	if _, rest, ok := strings.Cut(c.SelfLink, "/projects/"); ok && strings.Contains(c.SelfLink, "://") {
		h.id = "projects/" + rest
	}
	h.fromKubernetes = h.origin != "" || kubernetesName().MatchString(path.Base(h.id))
	if managed {
		h.origin = group.What()
	}
	return h, true
}

// kubernetesOrigin returns the Service or Ingress named in the JSON that GKE's controllers write in a description.
func kubernetesOrigin(description string) string {
	var owner struct {
		NEGOwner
		Service   string `json:"kubernetes.io/service-name"`
		L4Service string `json:"networking.gke.io/service-name"`
		Ingress   string `json:"kubernetes.io/ingress-name"`
	}
	if json.Unmarshal([]byte(description), &owner) != nil {
		return ""
	}
	if service := cmp.Or(owner.Service, owner.L4Service, path.Join(owner.Namespace, owner.ServiceName)); service != "" {
		return wait.OneLine("Service " + service)
	}
	if owner.Ingress != "" {
		return wait.OneLine("Ingress " + owner.Ingress)
	}
	return ""
}

func (h holder) String() string {
	if h.origin == "" {
		return h.id
	}
	return fmt.Sprintf("%s (from %s)", h.id, h.origin)
}

// hint tells the user how to remove this holder.
func (h holder) hint() string {
	switch {
	case h.kind == resourcename.BackendServices && h.holds.Kind != resourcename.Networks && !h.fromKubernetes:
		return "If the backend service is in this configuration and is not being destroyed, Terraform may update it only after this delete, so waiting cannot help. " +
			"Set lifecycle { create_before_destroy = true } on the held resource and on this gate, and put the gate in the backend service's depends_on. " +
			"A node pool then needs a new name each time: use name_prefix."
	case h.kind == resourcename.NetworkEndpointGroups:
		return "GKE removes a NEG only if its Service or Ingress is deleted while the cluster still exists. If the cluster has gone, delete the NEG by hand."
	case h.fromKubernetes:
		return "Kubernetes created this holder, and it looks orphaned. If the cluster has gone, nothing will remove it: delete it by hand."
	case h.purpose == "SERVERLESS":
		return "Cloud Run releases its addresses an hour or two after the service is deleted, and they cannot be deleted by hand."
	default:
		return ignoreHint
	}
}

const ignoreHint = `If this configuration deletes a holder only after the gate, put the holder in ignore, as in ["firewalls/allow-*"], and apply that change first.`
