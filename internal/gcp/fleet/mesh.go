package fleet

import "terraform-provider-readiness/internal/wait"

type meshSpec struct{ Management string }

type meshState struct {
	ControlPlaneManagement struct {
		State   string
		Details []struct{ Code, Details string }
	}
	Conditions []struct{ Code, Details, Severity string }
}

// judge returns the verdict for the control plane. It ignores the managed data plane, which can stay PROVISIONING
// until a workload uses the mesh.
func (s meshState) judge(spec meshSpec) wait.Verdict {
	controlPlane := s.ControlPlaneManagement
	if spec.Management == "MANAGEMENT_NOT_INSTALLED" {
		if controlPlane.State != "DISABLED" {
			return wait.Pendingf("the mesh's control plane is %s, want DISABLED", stateName(controlPlane.State))
		}
		return wait.Readyf("the mesh is not installed, as configured")
	}
	var problems []string
	for _, condition := range s.Conditions {
		if condition.Severity == "ERROR" || (condition.Severity == "WARNING" && controlPlane.State != "ACTIVE") {
			problems = append(problems, withDetails(condition.Code, condition.Details))
		}
	}
	if controlPlane.State == "ACTIVE" {
		verdict := wait.Readyf("the mesh's control plane is ACTIVE")
		if problems != nil {
			return verdict.Warnf("%s", withDetails("The mesh reports errors", problems...))
		}
		return verdict
	}

	var details []string
	for _, detail := range controlPlane.Details {
		details = append(details, withDetails(detail.Code, detail.Details))
	}
	verdict := wait.Pendingf("%s", withDetails("the mesh's control plane is "+stateName(controlPlane.State), append(details, problems...)...))
	if controlPlane.State == "DISABLED" || controlPlane.State == "" {
		return verdict.Hintf(`Google reports only a managed control plane: set mesh { management = "MANAGEMENT_AUTOMATIC" } for this membership. ` +
			"For a control plane that you install yourself, wait for its Deployment with readiness_kube_object.")
	}
	return verdict
}
