package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

type configManagementSpec struct {
	Version, Management string
	ConfigSync          *struct {
		Enabled      *bool
		SourceFormat string
		Git, OCI     source
	}
	PolicyController, HierarchyController struct{ Enabled bool }
}

// source is a Git repository or an OCI image that Config Sync reads.
type source struct {
	SyncRepo, SyncBranch, SyncRev, PolicyDir string
	SecretType, GCPServiceAccountEmail       string
}

func (s *configManagementSpec) enablesConfigSync() bool {
	return s != nil && s.ConfigSync != nil && (s.ConfigSync.Enabled == nil || *s.ConfigSync.Enabled)
}

// source returns the repository or image to sync from, or the zero value if there is none.
func (s *configManagementSpec) source() source {
	switch {
	case !s.enablesConfigSync():
		return source{}
	case s.ConfigSync.Git.SyncRepo != "":
		return s.ConfigSync.Git
	case s.ConfigSync.OCI.SyncRepo != "":
		return s.ConfigSync.OCI
	default:
		return source{}
	}
}

// differsFrom reports whether the cluster's source is not yet the wanted one, s. A field that s leaves out does not
// count, because the cluster fills in defaults. One that the cluster leaves out has its default.
func (s source) differsFrom(onCluster source) bool {
	differs := func(wanted, has string, defaults ...string) bool {
		return wanted != "" && wanted != has && (has != "" || !slices.Contains(defaults, wanted))
	}
	return onCluster.SyncRepo != "" && (differs(s.SyncRepo, onCluster.SyncRepo) ||
		differs(s.SyncBranch, onCluster.SyncBranch, "master") ||
		differs(s.SyncRev, onCluster.SyncRev, "HEAD") ||
		differs(s.PolicyDir, onCluster.PolicyDir, ".", "/") ||
		hasChanged(s.SecretType, onCluster.SecretType) ||
		hasChanged(s.GCPServiceAccountEmail, onCluster.GCPServiceAccountEmail))
}

// hasChanged reports whether a setting is both wanted and reported, with different values.
func hasChanged(wanted, has string) bool {
	return wanted != "" && has != "" && !strings.EqualFold(wanted, has)
}

// pendingChange describes a part of the wanted configuration, s, that has not reached the cluster. The cluster's status
// is then older than the change. It returns "" if there is none, or if either configuration is unknown.
func (s *configManagementSpec) pendingChange(onCluster *configManagementSpec) string {
	if s == nil || onCluster == nil {
		return ""
	}
	bothSync := s.enablesConfigSync() && onCluster.enablesConfigSync()
	switch {
	// With automatic management, Google chooses the version.
	case s.Management != "MANAGEMENT_AUTOMATIC" && hasChanged(s.Version, onCluster.Version):
		return fmt.Sprintf("Config Sync is still at version %s, want %s", wait.OneLine(onCluster.Version), wait.OneLine(s.Version))
	case s.source().differsFrom(onCluster.source()), bothSync && hasChanged(s.ConfigSync.SourceFormat, onCluster.ConfigSync.SourceFormat):
		return "Config Sync still has its previous source"
	case s.ConfigSync != nil && !s.enablesConfigSync() && onCluster.source() != source{}:
		return "Config Sync is not turned off yet"
	case s.PolicyController.Enabled && !onCluster.PolicyController.Enabled:
		return "Policy Controller is not turned on in the cluster yet"
	case s.HierarchyController.Enabled && !onCluster.HierarchyController.Enabled:
		return "Hierarchy Controller is not turned on in the cluster yet"
	default:
		return ""
	}
}

type errorList []struct{ ErrorMessage string }

type configManagementState struct {
	// MembershipSpec is the configuration that is on the cluster, which may be behind the fleet's.
	MembershipSpec *configManagementSpec
	OperatorState  struct {
		DeploymentState string
		Errors          errorList
	}
	// These two are installed by the feature's older settings. Their maps have the state of each Deployment.
	PolicyControllerState    struct{ DeploymentState map[string]string }
	HierarchyControllerState struct{ State map[string]string }
	ConfigSyncState          struct {
		State     string
		Errors    errorList
		SyncState struct {
			Code   string
			Errors errorList
		}
	}
}

// judge returns the verdict for all that the feature installs. wanted is the fleet's configuration for the cluster,
// and may be nil.
func (s *configManagementState) judge(wanted *configManagementSpec) wait.Verdict {
	if s == nil {
		return wait.Pendingf("Config Sync is not reported yet")
	}
	verdicts := []wait.Verdict{s.judgeConfigSync(wanted)}
	for _, deployments := range []map[string]string{s.PolicyControllerState.DeploymentState, s.HierarchyControllerState.State} {
		for _, name := range slices.Sorted(maps.Keys(deployments)) {
			if state := deployments[name]; state == "PENDING" || state == "ERROR" {
				verdicts = append(verdicts, wait.Pendingf("%s is %s", name, state))
			}
		}
	}
	return wait.All(verdicts...)
}

func (s *configManagementState) judgeConfigSync(wanted *configManagementSpec) wait.Verdict {
	install, sync := s.ConfigSyncState.State, s.ConfigSyncState.SyncState.Code
	var details []string
	for _, e := range slices.Concat(s.OperatorState.Errors, s.ConfigSyncState.Errors, s.ConfigSyncState.SyncState.Errors) {
		details = append(details, e.ErrorMessage)
	}
	notReady := func(state string) wait.Verdict {
		return wait.Pendingf("%s", withDetails("Config Sync is "+stateName(state), details...))
	}

	wanted = cmp.Or(wanted, s.MembershipSpec)
	change := wanted.pendingChange(s.MembershipSpec)
	switch {
	case install == "CONFIG_SYNC_PENDING" || install == "CONFIG_SYNC_ERROR":
		return notReady(install)
	case change != "":
		return wait.Pendingf("%s", withDetails(change, details...))
	case s.OperatorState.DeploymentState == "PENDING":
		return wait.Pendingf("%s", withDetails("the Config Management operator is PENDING", details...))
	case sync == "SYNCED":
		return wait.Readyf("Config Sync is SYNCED")
	case wanted.source() != source{} || !slices.Contains([]string{"", "NOT_CONFIGURED", "NOT_INSTALLED"}, sync):
		return notReady(sync)
	case install == "CONFIG_SYNC_INSTALLED" || (install == "" && sync == "NOT_CONFIGURED"):
		return wait.Readyf("Config Sync is installed, and has no source")
	case wanted != nil && !wanted.enablesConfigSync():
		return wait.Readyf("Config Sync is turned off for this membership")
	default:
		return notReady(cmp.Or(install, sync))
	}
}
