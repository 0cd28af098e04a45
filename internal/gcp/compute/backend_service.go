package compute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/wait"
)

// BackendGroupKinds are the kinds that BackendHealth accepts as groups.
var BackendGroupKinds = []resourcename.Kind{resourcename.InstanceGroups, resourcename.InstanceGroupManagers, resourcename.NetworkEndpointGroups}

// BackendHealth waits until a backend service has enough healthy endpoints. It keeps state between checks, so create a
// new BackendHealth for each wait.
type BackendHealth struct {
	Client  *gcp.Client
	Service resourcename.Name
	// Groups limits the count to these groups, which must all be backends. If it is empty, all backends that are not drained are
	// counted.
	Groups     []resourcename.Name
	MinHealthy int

	endpointTypes map[resourcename.Name]string
}

type backendService struct {
	Backends        []serviceBackend `json:"backends"`
	HealthChecks    []string         `json:"healthChecks"`
	Region          string           `json:"region"`
	Scheme          string           `json:"loadBalancingScheme"`
	AddressFamilies string           `json:"ipAddressSelectionPolicy"`
}

// serviceBackend is a backend with its share of the traffic.
type serviceBackend struct {
	backend
	// CapacityScaler is nil if it has its default of 1, or does not apply to the kind of load balancer.
	CapacityScaler *float64 `json:"capacityScaler"`
}

func (b serviceBackend) isDrained() bool { return b.CapacityScaler != nil && *b.CapacityScaler == 0 }

type groupHealth struct {
	Statuses []endpointHealth `json:"healthStatus"`
}

type endpointHealth struct {
	endpoint
	State     string `json:"healthState"`
	IPv6State string `json:"ipv6HealthState"`
}

type endpoint struct {
	Instance    string `json:"instance"`
	IPAddress   string `json:"ipAddress"`
	IPv6Address string `json:"ipv6Address"`
	Port        int    `json:"port"`
}

// Check reads the service, and then the health of each group.
func (b *BackendHealth) Check(ctx context.Context) (struct{}, wait.Verdict) {
	call := readCall(b.Service)
	service, err := gcp.Get[backendService](ctx, b.Client, call)
	if err != nil {
		verdict := wait.VerdictOf(err)
		if gcp.IsNotFound(err) && b.Service.Scope == resourcename.Global {
			verdict.Hint += " For a regional backend service, pass its id or set region."
		}
		return struct{}{}, verdict
	}
	for i, name := range b.Groups {
		group, err := groupOf(ctx, b.Client, name)
		if err != nil {
			return struct{}{}, wait.VerdictOf(err)
		}
		// Replace a manager with its group, which never changes, so that later checks do not read the manager again.
		b.Groups[i] = group
	}
	backends, verdict := service.selectBackends(b.Groups)
	if verdict.State != wait.Ready {
		return struct{}{}, verdict
	}
	call.Path += "/getHealth"
	health := fetchEach(backends, func(group backend) (groupHealth, error) {
		call := call
		call.What = "the health of " + group.String()
		return gcp.Post[groupHealth](ctx, b.Client, call, group)
	})
	if verdict = service.judgeHealth(backends, health, b.MinHealthy); verdict.State == wait.Ready {
		return struct{}{}, verdict
	}

	const useHTTP = "Envoy proxies check hybrid and internet NEGs themselves. Wait for the load balancer's URL with readiness_http."
	switch unreported := b.backendsWithUnknownHealth(ctx, service, backends, health); {
	case len(unreported) == len(backends):
		return struct{}{}, wait.Failedf("no API reports the health of %s behind this kind of load balancer", wait.SomeOf(unreported, maxNamesInReason)).Hintf(useHTTP)
	case len(unreported) > 0:
		verdict.Hint += fmt.Sprintf(" No API reports the health of %s, so it is not counted. %s", wait.SomeOf(unreported, maxNamesInReason), useHTTP)
	}
	return struct{}{}, verdict
}

func (b backend) String() string {
	if name, ok := resourcename.ParseLink(b.Group); ok {
		return readCall(name).What
	}
	return wait.OneLine(b.Group)
}

func (b backend) isGroup(group resourcename.Name) bool {
	name, ok := resourcename.ParseLink(b.Group)
	return ok && sameResource(name, group)
}

// selectBackends returns the backends to count. The verdict is Ready if the service can report their health.
func (s backendService) selectBackends(groups []resourcename.Name) ([]backend, wait.Verdict) {
	var absent []string
	for _, group := range groups {
		if !slices.ContainsFunc(s.Backends, func(b serviceBackend) bool { return b.isGroup(group) }) {
			absent = append(absent, readCall(group).What)
		}
	}
	switch {
	case len(absent) > 0:
		return nil, wait.Pendingf("these groups are not backends of the service: %s", wait.SomeOf(absent, maxNamesInReason)).
			Hintf("Check groups, and that the gate comes after the update of the backend service.")
	case len(s.Backends) == 0:
		return nil, wait.Pendingf("the service has no backends").Hintf("Add a backend, and make the gate depend on that change.")
	case len(s.HealthChecks) == 0:
		return nil, wait.Failedf("the service has no health check, so Google reports no health").
			Hintf("That is normal with serverless and internet NEGs. Wait for the load balancer's URL with readiness_http.")
	}
	var counted []backend
	for _, b := range s.Backends {
		// A drained group counts only if it is named, as when it is checked before it gets traffic.
		drained := b.isDrained() && s.scalesCapacity()
		if slices.ContainsFunc(groups, b.isGroup) || (len(groups) == 0 && !drained) {
			counted = append(counted, b.backend)
		}
	}
	if counted == nil {
		return nil, wait.Pendingf("every backend is drained: its capacity_scaler is 0").
			Hintf("To wait for a drained group to be healthy, name it in groups.")
	}
	return counted, wait.Readyf("the service has the backends")
}

// scalesCapacity is false for the schemes of passthrough load balancers, which ignore the capacity scaler.
func (s backendService) scalesCapacity() bool {
	return s.Scheme != "INTERNAL" && (s.Scheme != "EXTERNAL" || s.Region == "")
}

func (s backendService) judgeHealth(backends []backend, health []fetchResult[groupHealth], minHealthy int) wait.Verdict {
	var (
		healthy, total int
		lines          []string
		errs           []error
	)
	for i, got := range health {
		if got.err != nil {
			errs = append(errs, pendingIfBadRequest(got.err))
			continue
		}
		groupHealthy, groupTotal := got.value.count(s.AddressFamilies)
		healthy, total = healthy+groupHealthy, total+groupTotal
		lines = append(lines, fmt.Sprintf("%s: %d of %d healthy", backends[i], groupHealthy, groupTotal))
	}
	var verdict wait.Verdict
	switch {
	case healthy >= minHealthy && len(errs) > 0:
		// The groups that could not be read can only add to the count.
		return wait.Readyf("at least %d healthy", healthy).Warnf("Some groups were not counted: %s", summarizeErrors(errs).Reason)
	case healthy >= minHealthy:
		return wait.Readyf("%d of %d endpoints healthy", healthy, total)
	case len(lines) == 0:
		return summarizeErrors(errs)
	case total == 0:
		verdict = wait.Pendingf("no endpoint has a health state yet, want %d healthy", minHealthy).
			Hintf("Check that the groups have members. Google may not probe them until a URL map or forwarding rule uses the backend service.")
	case healthy == total:
		verdict = wait.Pendingf("%d of %d endpoints healthy, want %d", healthy, total, minHealthy).
			Hintf("There are fewer endpoints than min_healthy. Check the size of the groups.")
	default:
		verdict = wait.Pendingf("%d of %d endpoints healthy, want %d", healthy, total, minHealthy).
			Hintf("Check the health check's port and path, and that a firewall rule admits Google's probes, mostly from 35.191.0.0/16 and 130.211.0.0/22.")
	}
	return withReadErrors(verdict.Detailf("%s", strings.Join(lines, "\n")), errs)
}

// pendingIfBadRequest makes a 400 from getHealth pending instead of failed. The group came from Google's own response,
// so a 400 means that the backend was removed between the two reads.
func pendingIfBadRequest(err error) error {
	if gcp.IsBadRequest(err) {
		verdict := wait.VerdictOf(err)
		verdict.State = wait.Pending
		return verdict.Err(nil)
	}
	return err
}

// serves reports whether the endpoint is healthy on an address family that the service uses.
func (h endpointHealth) serves(families string) bool {
	const healthy = "HEALTHY"
	switch families {
	case "IPV6_ONLY":
		return h.IPv6State == healthy
	case "PREFER_IPV6":
		return h.IPv6State == healthy || h.State == healthy
	default:
		return cmp.Or(h.State, h.IPv6State) == healthy
	}
}

// count returns the numbers of healthy and of all endpoints. A passthrough load balancer lists an endpoint once for
// each forwarding rule. Such an endpoint is counted once, and is healthy only if every entry is healthy.
func (g groupHealth) count(families string) (healthy, total int) {
	unhealthy := map[endpoint]bool{}
	for _, status := range g.Statuses {
		unhealthy[status.endpoint] = unhealthy[status.endpoint] || !status.serves(families)
	}
	for _, isUnhealthy := range unhealthy {
		if !isUnhealthy {
			healthy++
		}
	}
	return healthy, len(unhealthy)
}
