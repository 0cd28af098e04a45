package status_test

import (
	"fmt"
	"testing"
)

const (
	gateway     = "gateway.networking.k8s.io/v1 Gateway"
	twoParents  = `metadata: {namespace: shop}, spec: {parentRefs: [{name: a}, {name: b, sectionName: https}]}, `
	parentA     = `{parentRef: {kind: Gateway, namespace: shop, name: a}, conditions: [{type: Accepted, status: "True"}]}`
	parentB     = `{parentRef: {name: b, sectionName: https}, `
	healthyApp  = `status: {health: {status: Healthy}, sync: {status: Synced`
	requested   = `metadata: {annotations: {reconcile.fluxcd.io/requestedAt: b}}, `
	checked     = `metadata: {annotations: {proxy.istio.io/health-checks-enabled: "true"}}, `
	rolledOut   = `replicas: 2, availableReplicas: 2, unavailableReplicas: 0, paused: false, `
	syncedChart = `status: {source: {commit: a}, sync: {commit: a, helmStatus: {version: 1.0.0}}}`
	synced      = `source: {commit: a}, sync: {commit: a, gitStatus: {branch: main, dir: apps}}, lastSyncedCommit: a, `
)

// application is a healthy Application with a spec, and the spec that Argo CD last compared.
func application(spec, compared string) string {
	return `spec: {` + spec + `}, ` + healthyApp + `, comparedTo: {` + compared + `}}}`
}

// routeTo is a route with parentRefs, and one parent's report on it.
func routeTo(refs, reported string, conditions ...string) string {
	return `spec: {parentRefs: [` + refs + `]}, status: {parents: [{parentRef: ` + reported + `, ` + with(conditions...) + `}]}`
}

// notIssued is a Certificate at generation 2, whose ACME order for a generation ended in an error.
func notIssued(generation int, problem string) string {
	return fmt.Sprintf(atTwo+`status: {conditions: [{type: Ready, status: "False", observedGeneration: 2},
		{type: Issuing, status: "False", reason: Failed, observedGeneration: %d, message: "400 urn:ietf:params:acme:error:%s"}]}`, generation, problem)
}

var operators = table{
	gateway: {
		{only("Accepted=True"), pending, "Programmed is not reported"},
		{only("Accepted=False:InvalidParameters", "Programmed=True"), pending, "InvalidParameters"},
		{only("Accepted=True", "Programmed=True"), ready, ""},
		{`status: {` + with("Accepted=True", "Programmed=True") + `, listeners: [{name: https, ` + with("ResolvedRefs=False") + `}]}`, pending, "listener https: ResolvedRefs"},
		{`status: {` + with("Accepted=True", "Programmed=True") + `, listeners: [{name: https, ` + with("Conflicted=True") + `}]}`, pending, "Conflicted"},
	},
	"gateway.networking.k8s.io/v1 HTTPRoute": {
		{``, pending, "no status"},
		{routeTo(`{name: a}`, `{name: a}`, "Accepted=True", "Reconciled=False:ReconciliationFailed"), pending, "ReconciliationFailed"},
		{routeTo(`{name: a}`, `{name: a}`, "Accepted=True", "BackendsAvailable=False"), pending, "BackendsAvailable"},
		{routeTo(`{name: a}`, `{name: a}`, "Accepted=True", "PartiallyInvalid=True"), pending, "PartiallyInvalid"},
		{routeTo(`{name: a}`, `{name: a}`, "Accepted=True", "Reconciled=True", "PolicyAffected=False"), ready, ""},
		{routeTo(`{name: a, port: 443}`, `{name: a}`, "Accepted=True"), ready, ""},
		{routeTo(`{name: a, port: 443}`, `{name: a, sectionName: https}`, "Accepted=True"), ready, ""},
		{routeTo(`{name: a, port: 443}`, `{name: a}`, "Accepted=False:NoMatchingParent"), pending, "NoMatchingParent"},
		{routeTo(`{name: a, port: 443}`, `{name: a, port: 80}`, "Accepted=True"), pending, "port 443 has not reported"},
		{routeTo(`{name: a}, {name: a, port: 443}`, `{name: a}`, "Accepted=True"), pending, "port 443 has not reported"},
		{atTwo + `spec: {parentRefs: [{name: a, port: 443}]}, status: {parents: [{parentRef: {name: a}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}]}`, pending, "has not reported"},
		{twoParents + `status: {parents: [` + parentA + `]}`, pending, "Gateway shop/b section https has not reported"},
		{twoParents + `status: {parents: [` + parentA + `, ` + parentB + with("Accepted=True", "ResolvedRefs=False:BackendNotFound") + `}]}`, pending, "BackendNotFound"},
		{twoParents + `status: {parents: [{parentRef: {name: former}}, ` + parentA + `, ` + parentB + with("Accepted=True") + `}]}`, ready, ""},
	},
	"gateway.networking.k8s.io/v1beta1 ReferenceGrant": {{``, ready, "exists"}},

	"cert-manager.io/v1 Certificate": {
		{only("Ready=False:DoesNotExist", "Issuing=True"), pending, "DoesNotExist"},
		{only("Ready=False:DoesNotExist", "Issuing=False:Failed"), pending, "Issuing is False (Failed)"},
		{only("Ready=True", "Issuing=True:Renewing"), ready, ""},
		{only("Ready=True"), ready, ""},
		{only("Ready=True", "Issuing=True:DoesNotExist"), pending, "temporary"},
		{only("Ready=True", "Issuing=False:Failed"), pending, "Issuing is False"},
		{`status: {revision: 1, ` + with("Ready=True", "Issuing=True:DoesNotExist") + `}`, pending, "temporary"},
		{`status: {revision: 1, ` + with("Ready=True", "Issuing=True:ManuallyTriggered") + `}`, ready, ""},
		{`status: {revision: 1, ` + with("Ready=True", "Issuing=False:Failed") + `}`, ready, ""},
		{notIssued(2, "rejectedIdentifier"), failed, "rejectedIdentifier"},
		{notIssued(1, "rejectedIdentifier"), pending, "Ready is False"},
		{notIssued(2, "rateLimited"), pending, "rateLimited"},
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
		{atTwo + `status: {observedGeneration: -1, conditions: [{type: Ready, status: "False", reason: SourceNotReady, observedGeneration: 2}]}`, pending, "SourceNotReady"},
		{atTwo + `status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: SourceNotReady, observedGeneration: 1}]}`, pending, "generation 1"},
		{atTwo + `status: {observedGeneration: 1, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, pending, "generation 1"},
		{requested + `status: {lastHandledReconcileAt: a, ` + with("Ready=True") + `}`, pending, "requested"},
		{requested + only("Ready=False", "Stalled=True"), pending, "requested"},
		{requested + `status: {lastHandledReconcileAt: b, ` + with("Ready=True") + `}`, ready, ""},
		{requested + `spec: {suspend: true}, ` + only("Ready=True"), ready, ""},
		{only("Ready=True", "TestSuccess=False:TestFailed"), ready, ""},
	},
	"source.toolkit.fluxcd.io/v1 HelmRepository":   {{``, pending, ""}, {`spec: {type: oci}`, ready, "exists"}},
	"notification.toolkit.fluxcd.io/v1beta3 Alert": {{``, ready, "exists"}, {only("Ready=False"), pending, ""}},

	"argoproj.io/v1alpha1 Application": {
		{healthyApp + `}}`, ready, ""},
		{application(`source: {helm: {valuesObject: {a: 2}}}`, `source: {helm: {valuesObject: {a: 1}}}`), pending, "spec.source"},
		{application(`source: {helm: {valuesObject: {a: 1, b: false}}}`, `source: {helm: {valuesObject: {a: 1}}}`), pending, "spec.source"},
		{application(`source: {path: a}`, `source: {path: a, kustomize: {images: [b]}}`), pending, "spec.source"},
		{application(`source: {path: a, directory: {recurse: false}, helm: {valuesObject: {a: null}}}`, `source: {path: a, directory: {jsonnet: {}}}`), ready, ""},
		{application(`sources: [{helm: {values: b}}]`, `sources: [{helm: {values: a}}]`), pending, "spec.sources"},
		{application(`destination: {namespace: b}`, `destination: {namespace: a}`), pending, "spec.destination"},
		{application(`destination: {name: a}`, `destination: {name: a, server: b}`), ready, ""},
		{application(`ignoreDifferences: []`, `ignoreDifferences: [{kind: Pod}]`), pending, "spec.ignoreDifferences"},
		{application(`sourceHydrator: {drySource: {repoURL: r}, syncSource: {path: p, targetBranch: b}}`, `source: {repoURL: r, path: p, targetRevision: b}`), ready, ""},
		{`spec: {sourceHydrator: {}}, ` + healthyApp + `}, sourceHydrator: {currentOperation: {phase: Hydrating}}}`, pending, "Hydrating"},
		{`metadata: {annotations: {argocd.argoproj.io/refresh: hard}}, ` + healthyApp + `}}`, pending, "refresh"},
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
		{`status: {phase: Healthy, ` + with("Progressing=True:NewReplicaSetCreated") + `}`, pending, "just begun"},
		{`spec: {replicas: 2}, status: {phase: Healthy, updatedReplicas: 3}`, pending, "scaling down"},
		{`status: {phase: Progressing, abort: true}`, pending, "Progressing"},
		{`status: {phase: Degraded, abort: true, ` + with("Progressing=True:NewReplicaSetCreated") + `}`, pending, "just begun"},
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
		{atTwo + `status: {observedGeneration: 0, ` + with("Ready=True") + `}`, pending, "generation 0"},
	},
	"core.cnrm.cloud.google.com/v1beta1 ConfigConnector": {
		{`status: {healthy: true}`, ready, ""},
		{atTwo + `status: {healthy: true, observedGeneration: 0}`, ready, ""},
		{atTwo + `status: {healthy: false, observedGeneration: 0}`, pending, "healthy is false"},
		{atTwo + `status: {healthy: true, observedGeneration: 1}`, pending, "generation 1"},
	},
	"customize.core.cnrm.cloud.google.com/v1beta1 ControllerReconciler": {{atTwo + `status: {healthy: true, observedGeneration: 0}`, ready, ""}},
	"networking.gke.io/v1 ManagedCertificate": {
		{`spec: {domains: [a]}, status: {certificateStatus: Provisioning, domainStatus: [{domain: a, status: FailedNotVisible}]}`, pending, "a is FailedNotVisible"},
		{`spec: {domains: [a, b]}, status: {certificateStatus: Active, domainStatus: [{domain: a, status: Active}]}`, pending, "b has no status"},
		{`spec: {domains: [a]}, status: {certificateStatus: Active, domainStatus: [{domain: a, status: Active}]}`, ready, ""},
		{`spec: {domains: [a]}, status: {certificateStatus: Active, domainStatus: [{domain: a, status: Active}, {domain: b, status: Active}]}`, pending, "issued again"},
		{`status: {certificateStatus: ProvisioningFailedPermanently}`, failed, ""},
	},
	"configsync.gke.io/v1beta1 RootSync": {
		{``, pending, "has not read its source"},
		{`spec: {git: {branch: main, dir: /apps/}}, status: {` + synced + with("Reconciling=False", "Stalled=False", "Syncing=False:Sync") + `}`, ready, "commit a"},
		{`spec: {git: {branch: next}}, status: {` + synced + with("Syncing=False") + `}`, pending, "spec.git.branch"},
		{`status: {` + synced + with("Syncing=True") + `}`, pending, "Syncing"},
		{`status: {` + synced + with("Stalled=True:Validation") + `}`, pending, "Validation"},
		{`spec: {sourceType: oci, oci: {image: a}}, status: {` + synced + `}`, pending, "spec.sourceType"},
		{`spec: {sourceType: helm, helm: {version: 2.0.0}}, ` + syncedChart, pending, "spec.helm.version"},
		{`spec: {sourceType: helm, helm: {version: v1.0.0}}, ` + syncedChart, ready, ""},
		{`spec: {sourceType: helm, helm: {version: "0.9.0 - 1.x"}}, ` + syncedChart, ready, ""},
		{`status: {source: {commit: b}, sync: {commit: a}}`, pending, "commit b"},
		{`status: {source: {errors: [{errorMessage: no such branch}]}}`, pending, "status.source.errors: no such branch"},
		{`status: {source: {commit: a}, sync: {commit: a, errorSummary: {totalCount: 2}}}`, pending, "2 errors"},
	},
	"networking.gke.io/v1 HealthCheckPolicy": {
		{only("Attached=True:Attached"), ready, ""}, {only("Attached=False:TargetNotFound"), pending, "TargetNotFound"},
	},
	"networking.gke.io/v1 GCPBackendPolicy":                           {{`status: {ancestors: [{ancestorRef: {name: g}, ` + with("Attached=True") + `}]}`, ready, ""}},
	"customize.core.cnrm.cloud.google.com/v1beta1 ControllerResource": {{`status: {healthy: true}`, ready, ""}, {`status: {healthy: false}`, pending, "healthy is false"}},
	"caching.internal.knative.dev/v1alpha1 Image":                     {{``, ready, "exists"}},
	"argoproj.io/v1alpha1 AnalysisRun":                                {{`status: {phase: Inconclusive}`, failed, "Inconclusive"}},
	"argoproj.io/v1alpha1 ApplicationSet": {
		{only("ErrorOccurred=False:ApplicationSetUpToDate", "ParametersGenerated=True", "ResourcesUpToDate=True:ApplicationSetUpToDate"), ready, ""},
		{only("ErrorOccurred=True", "ResourcesUpToDate=False"), pending, "ErrorOccurred"},
	},
	"apiextensions.crossplane.io/v1 CompositeResourceDefinition": {
		{only("Established=True"), ready, ""}, {`spec: {claimNames: {}}, ` + only("Established=True"), pending, "Offered"},
	},
	"pkg.crossplane.io/v1 Function": {
		{`spec: {package: "f:2"}, status: {currentIdentifier: "f:1", ` + with("Installed=True", "Healthy=True") + `}`, pending, "f:1, not f:2"},
	},

	"networking.istio.io/v1 VirtualService": {{``, ready, "exists"}, {only("Reconciled=False"), pending, "Reconciled"}},
	"networking.istio.io/v1 ServiceEntry":   {{only("istio.io/WaypointBound=False:WaypointIsNotReady"), pending, "WaypointIsNotReady"}},
	"networking.istio.io/v1 WorkloadEntry": {
		{``, ready, "exists"}, {checked, pending, "Healthy is not reported"}, {checked + only("Healthy=False"), pending, "Healthy"}, {checked + only("Healthy=True"), ready, ""},
	},
	"security.istio.io/v1 AuthorizationPolicy": {
		{only("ZtunnelAccepted=True:UnsupportedValue"), ready, ""},
		{only("WaypointAccepted=False:TargetNotFound"), pending, "TargetNotFound"},
		{only("WaypointAccepted=True:PartiallyInvalid"), pending, "PartiallyInvalid"},
		{atTwo + `status: {conditions: [{type: ZtunnelAccepted, status: "True", observedGeneration: "1"}]}`, pending, "generation 1"},
		{atTwo + `status: {conditions: [{type: ZtunnelAccepted, status: "True", observedGeneration: "1"}, {type: WaypointAccepted, status: "True", observedGeneration: "2"}]}`, ready, ""},
		{atTwo + `status: {conditions: [{type: ZtunnelAccepted, status: "True", observedGeneration: "2"}, {type: WaypointAccepted, status: "False", observedGeneration: "1"}]}`, ready, ""},
	},

	"templates.gatekeeper.sh/v1 ConstraintTemplate": {
		{atTwo + `status: {created: true, byPod: [{observedGeneration: 2, vapGenerationStatus: {state: error}}]}`, ready, "created is true"},
		{atTwo + `status: {created: true, byPod: [{observedGeneration: 2}, {observedGeneration: 1}]}`, pending, "byPod[1]: status describes generation 1"},
		{`status: {created: true, byPod: [{errors: [{message: rego_parse_error}]}]}`, pending, "byPod[0].errors is set: rego_parse_error"},
	},
	"constraints.gatekeeper.sh/v1beta1 K8sRequiredLabels": {
		{`status: {byPod: [{enforced: true}, {enforced: true}], violations: [{message: no label}]}`, ready, "enforced is true"},
		{`status: {byPod: [{enforced: true}, {id: b}]}`, pending, "byPod[1].enforced is not set"},
		{`status: {totalViolations: 0}`, pending, ""},
	},
	"elbv2.k8s.aws/v1beta1 TargetGroupBinding": {
		{``, pending, "no status"}, {atTwo + `status: {observedGeneration: 2}`, ready, ""}, {`status: {observedGeneration: 2, ` + with("Ready=False") + `}`, pending, "Ready"},
	},
	"externaldns.k8s.io/v1alpha1 DNSEndpoint": {{`status: {}`, pending, "no status"}, {atTwo + `status: {observedGeneration: 2}`, ready, ""}},
	"keda.sh/v1alpha1 TriggerAuthentication":  {{``, ready, "exists"}, {`status: {scaledobjects: web}`, ready, "exists"}},
	"keda.sh/v1alpha1 ScaledObject":           {{``, pending, ""}},
	"flagger.app/v1beta1 Canary": {
		{`status: {phase: Initialized}`, ready, ""}, {`status: {phase: Succeeded}`, ready, ""}, {`status: {phase: Failed}`, pending, "Failed"},
	},
	"opentelemetry.io/v1beta1 OpenTelemetryCollector": {
		{`spec: {mode: sidecar}`, ready, "exists"}, {`status: {scale: {replicas: 2, statusReplicas: 1/2}}`, pending, "1 of 2"},
	},
	"postgres-operator.crunchydata.com/v1beta1 PostgresCluster": {
		{`spec: {instances: [{name: a}]}, status: {instances: [{name: a}], ` + with("ProxyAvailable=True") + `}`, pending, "a: readyReplicas is 0 of 1"},
		{`spec: {instances: [{name: a}]}, status: {instances: [{name: a, replicas: 1, readyReplicas: 1}]}`, pending, "updatedReplicas is 0 of 1"},
		{`spec: {instances: [{replicas: 2}]}, status: {instances: [{name: "00", replicas: 2, readyReplicas: 2, updatedReplicas: 2}]}`, ready, ""},
	},

	"monitoring.coreos.com/v1 Prometheus": {
		{``, pending, ""},
		{only("Available=Degraded", "Reconciled=True"), pending, "Degraded"},
		{only("Available=True", "Reconciled=False:ReconciliationFailed"), pending, "ReconciliationFailed"},
		{`status: {` + rolledOut + `updatedReplicas: 1, ` + with("Available=True", "Reconciled=True") + `}`, pending, "updatedReplicas is 1 of 2"},
		{`status: {` + rolledOut + `updatedReplicas: 2, ` + with("Available=True", "Reconciled=True:DeprecatedFieldsInUse") + `}`, ready, ""},
	},
	"monitoring.coreos.com/v1 ServiceMonitor": {
		{``, ready, "exists"},
		{`status: {bindings: [{name: a, ` + with("Accepted=True") + `}]}`, ready, ""},
		{`status: {bindings: [{resource: prometheuses, namespace: m, name: a, ` + with("Accepted=False:InvalidConfiguration") + `}]}`, pending, "prometheuses m/a: Accepted is False"},
	},
}

func TestOperators(t *testing.T) { operators.run(t) }
