package status_test

import "testing"

const (
	gateway    = "gateway.networking.k8s.io/v1 Gateway"
	twoParents = `metadata: {namespace: shop}, spec: {parentRefs: [{name: a}, {name: b, sectionName: https}]}, `
	parentA    = `{parentRef: {kind: Gateway, namespace: shop, name: a}, conditions: [{type: Accepted, status: "True"}]}`
	parentB    = `{parentRef: {name: b, sectionName: https}, `
	healthyApp = `status: {health: {status: Healthy}, sync: {status: Synced`
)

var families = table{
	gateway: {
		{only("Accepted=True"), pending, "Programmed is not reported"},
		{only("Accepted=False:InvalidParameters", "Programmed=True"), pending, "InvalidParameters"},
		{only("Accepted=True", "Programmed=True"), ready, ""},
		{`status: {` + with("Accepted=True", "Programmed=True") + `, listeners: [{name: https, ` + with("ResolvedRefs=False") + `}]}`, pending, "listener https: ResolvedRefs"},
		{`status: {` + with("Accepted=True", "Programmed=True") + `, listeners: [{name: https, ` + with("Conflicted=True") + `}]}`, pending, "Conflicted"},
	},
	"gateway.networking.k8s.io/v1 HTTPRoute": {
		{``, pending, "no status"},
		{twoParents + `status: {parents: [` + parentA + `]}`, pending, "Gateway shop/b section https has not reported"},
		{twoParents + `status: {parents: [` + parentA + `, ` + parentB + with("Accepted=True", "ResolvedRefs=False:BackendNotFound") + `}]}`, pending, "BackendNotFound"},
		{twoParents + `status: {parents: [{parentRef: {name: former}}, ` + parentA + `, ` + parentB + with("Accepted=True") + `}]}`, ready, ""},
	},
	"gateway.networking.k8s.io/v1beta1 ReferenceGrant": {{``, ready, "exists"}},

	"cert-manager.io/v1 Certificate": {
		{only("Ready=False:DoesNotExist", "Issuing=True"), pending, "DoesNotExist"},
		{only("Ready=False:DoesNotExist", "Issuing=False:Failed"), pending, "Issuing is False (Failed)"},
		{only("Ready=True", "Issuing=True:Renewing"), ready, ""},
	},
	"cert-manager.io/v1 CertificateRequest": {
		{only("Approved=True", "Ready=False:Pending"), pending, ""}, {only("Ready=True"), ready, ""},
		{only("Ready=False:Failed"), failed, ""}, {only("Denied=True"), failed, "Denied"},
	},
	"acme.cert-manager.io/v1 Order": {{`status: {state: ready}`, pending, ""}, {`status: {state: valid}`, ready, ""}, {`status: {state: invalid}`, failed, ""}},

	"helm.toolkit.fluxcd.io/v2 HelmRelease": {
		{`spec: {suspend: true}`, pending, "suspended"},
		{only("Ready=True", "Reconciling=True"), pending, "Reconciling"},
		{only("Ready=False:InstallFailed"), pending, "InstallFailed"},
		{only("Ready=False", "Stalled=True:RetriesExceeded"), failed, "RetriesExceeded"},
		{only("Ready=True", "TestSuccess=False:TestFailed"), ready, ""},
	},
	"source.toolkit.fluxcd.io/v1 HelmRepository":   {{``, pending, ""}, {`spec: {type: oci}`, ready, "exists"}},
	"notification.toolkit.fluxcd.io/v1beta3 Alert": {{``, ready, "exists"}, {only("Ready=False"), pending, ""}},

	"argoproj.io/v1alpha1 Application": {
		{healthyApp + `}}`, ready, ""},
		{`operation: {sync: {}}, ` + healthyApp + `}}`, pending, "under way"},
		{`spec: {source: {targetRevision: v2}}, ` + healthyApp + `, comparedTo: {source: {targetRevision: v1}}}}`, pending, "another revision"},
		{`spec: {sources: [{chart: a}]}, ` + healthyApp + `, comparedTo: {source: {repoURL: ""}, sources: [{chart: a}]}}}`, ready, ""},
		{`spec: {sources: [{chart: b}]}, ` + healthyApp + `, comparedTo: {sources: [{chart: a}]}}}`, pending, "another revision"},
		{`status: {health: {status: Healthy}, sync: {status: Unknown}, conditions: [{type: ComparisonError}]}`, pending, "ComparisonError"},
		{`status: {health: {status: Degraded}, sync: {status: Synced}, operationState: {phase: Failed}}`, pending, "last sync failed"},
	},
	"argoproj.io/v1alpha1 Rollout": {
		{`status: {phase: Healthy}`, ready, ""},
		{`status: {phase: Paused, ` + with("Available=True") + `}`, pending, "Paused"},
		{`status: {phase: Degraded, abort: true}`, failed, "aborted"},
		{`status: {phase: Degraded, ` + with("Progressing=False:ProgressDeadlineExceeded") + `}`, failed, "ProgressDeadlineExceeded"},
		{`metadata: {annotations: {rollout.argoproj.io/workload-generation: "2"}}, status: {phase: Healthy, workloadObservedGeneration: "1"}`, pending, "workload"},
	},
	"argoproj.io/v1alpha1 Workflow":     {{`status: {phase: Running}`, pending, ""}, {`status: {phase: Succeeded}`, ready, ""}, {`status: {phase: Error}`, failed, ""}},
	"argoproj.io/v1alpha1 CronWorkflow": {{``, ready, ""}, {only("SpecError=True"), pending, "SpecError"}},

	"pkg.crossplane.io/v1 Provider":         {{only("Installed=True"), pending, "Healthy"}, {only("Installed=True", "Healthy=True"), ready, ""}},
	"gcp.upbound.io/v1beta1 ProviderConfig": {{`status: {users: 1}`, ready, "exists"}},

	"sql.cnrm.cloud.google.com/v1beta1 SQLInstance": {
		{`status: {state: Active}`, pending, "Ready is not reported"}, {only("Ready=False:UpdateFailed"), pending, "UpdateFailed"}, {only("Ready=True"), ready, ""},
	},
	"core.cnrm.cloud.google.com/v1beta1 ConfigConnector": {{`status: {healthy: true}`, ready, ""}},
	"networking.gke.io/v1 ManagedCertificate": {
		{`spec: {domains: [a]}, status: {certificateStatus: Provisioning, domainStatus: [{domain: a, status: FailedNotVisible}]}`, pending, "a is FailedNotVisible"},
		{`spec: {domains: [a, b]}, status: {certificateStatus: Active, domainStatus: [{domain: a, status: Active}]}`, pending, "b has no status"},
		{`spec: {domains: [a]}, status: {certificateStatus: Active, domainStatus: [{domain: a, status: Active}]}`, ready, ""},
		{`status: {certificateStatus: ProvisioningFailedPermanently}`, failed, ""},
	},
	"networking.istio.io/v1 VirtualService": {{``, ready, "exists"}},
	"monitoring.coreos.com/v1 Prometheus":   {{``, pending, ""}, {only("Available=Degraded", "Reconciled=True"), pending, "Degraded"}},
}

func TestFamilies(t *testing.T) { families.run(t) }
