package fleet

import (
	"cmp"
	"errors"
	"fmt"

	"terraform-provider-readiness/internal/gcp/resourcename"
	"terraform-provider-readiness/internal/input"
	"terraform-provider-readiness/internal/wait"
)

// Membership names a cluster's membership of a fleet.
type Membership struct {
	// Project is the fleet's host project, as an id or a number.
	Project, Location, Name string
}

const idPattern = `[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?`

var (
	bareName = input.LazyRegexp(`^` + idPattern + `$`)
	// fullName matches an id, a full resource name or a URL. The host is not used.
	fullName = input.LazyRegexp(`^(?:(?:https:)?//gkehub\.[-a-z0-9.]+/(?:v\w+/)?)?` +
		`projects/([-a-z0-9.:]+)/locations/(` + idPattern + `)/memberships/(` + idPattern + `)$`)
)

// CheckMembership validates the name or id of a membership.
func CheckMembership(text string) error {
	if !bareName().MatchString(text) && !fullName().MatchString(text) {
		return errors.New("this is not a fleet membership: pass its name, the id of a google_gke_hub_membership, " +
			"or fleet[0].membership of a google_container_cluster")
	}
	return nil
}

// CheckFeature validates the name of a feature.
func CheckFeature(name string) error {
	if !bareName().MatchString(name) {
		return errors.New("this is not the name of a fleet feature, such as servicemesh, configmanagement or policycontroller: " +
			"pass the name of a google_gke_hub_feature, not its id")
	}
	return nil
}

// ResolveMembership parses a membership. For a bare name, the project and location come from the gate's arguments, and
// default to the provider's project and "global".
func ResolveMembership(text string, place resourcename.Place, defaultProject string) (Membership, error) {
	if err := CheckMembership(text); err != nil {
		return Membership{}, err
	}
	m, isFull := parseFullName(text)
	switch {
	case !isFull:
		m = Membership{Project: cmp.Or(place.Project, defaultProject), Location: cmp.Or(place.Location, "global"), Name: text}
	case place.Project != "" && !resourcename.MaybeSameProject(place.Project, m.Project):
		return m, fmt.Errorf("the membership is in project %s, but project is %s: leave project out", m.Project, place.Project)
	case place.Location != "" && place.Location != m.Location:
		return m, fmt.Errorf("the membership is in %s, but location is %s: leave location out", m.Location, place.Location)
	}
	if m.Project == "" {
		return m, errors.New("a bare name needs a project: set project here or in the provider's google block, or pass the membership's id")
	}
	return m, resourcename.CheckProject(m.Project)
}

func parseFullName(text string) (Membership, bool) {
	parts := fullName().FindStringSubmatch(text)
	if parts == nil {
		return Membership{}, false
	}
	return Membership{Project: parts[1], Location: parts[2], Name: parts[3]}, true
}

// String is the membership's Terraform id.
func (m Membership) String() string {
	return resourcename.Path("projects", m.Project, "locations", m.Location, "memberships", m.Name)
}

// What names the membership in a message.
func (m Membership) What() string { return fmt.Sprintf("fleet membership %q", m.Name) }

// matchesKey reports whether a key in a feature's maps names this membership. A key has the project's number, which
// need not be looked up: the API only allows memberships of the feature's own project.
func (m Membership) matchesKey(key string) bool {
	other, ok := parseFullName(key)
	return ok && other.Location == m.Location && other.Name == m.Name && resourcename.MaybeSameProject(other.Project, m.Project)
}

type membership struct {
	State    struct{ Code string }
	UniqueID string
}

func judgeMembership(m membership) wait.Verdict {
	switch m.State.Code {
	case "READY":
		verdict := wait.Readyf("the membership is READY")
		verdict.Identity = m.UniqueID
		return verdict
	case "DELETING":
		return wait.Failedf("the membership is being deleted (DELETING)").
			Hintf("If a new membership will reuse the name, make the gate depend on the new membership.")
	default:
		return wait.Pendingf("the membership is %s", stateName(m.State.Code))
	}
}
