package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// operatorRules holds the rules for popular custom kinds that the conventions get wrong: they would
// pass too early, miss a failure, or wait for a status that is never written. A key that starts
// with a dot matches every group with that suffix.
var operatorRules = map[string]map[string]kindRule{
	"gateway.networking.k8s.io": {
		"BackendTLSPolicy": attachedPolicy,
		"GRPCRoute":        route,
		"Gateway":          gateway,
		"GatewayClass":     requires("Accepted"),
		"HTTPRoute":        route,
		"ListenerSet":      gateway,
		"ReferenceGrant":   exists,
		"TCPRoute":         route,
		"TLSRoute":         route,
		"UDPRoute":         route,
	},
	"gateway.networking.x-k8s.io": {"XListenerSet": gateway},

	"cert-manager.io": {
		"Certificate":        certificate,
		"CertificateRequest": certificateRequest,
		"ClusterIssuer":      requires("Ready"),
		"Issuer":             requires("Ready"),
	},
	"acme.cert-manager.io": {anyKind: outcome("state", "valid", "invalid", "errored", "expired")},

	".toolkit.fluxcd.io":             {anyKind: flux},
	"notification.toolkit.fluxcd.io": {"Receiver": flux, anyKind: readyIfReported},

	"argoproj.io": {
		"AnalysisRun":             outcome("phase", "Successful", "Failed", "Error", "Inconclusive"),
		"AnalysisTemplate":        exists,
		"AppProject":              exists,
		"Application":             argoApplication,
		"ClusterAnalysisTemplate": exists,
		"ClusterWorkflowTemplate": exists,
		"CronWorkflow":            argoCronWorkflow,
		"Experiment":              outcome("phase", "Successful", "Failed", "Error", "Inconclusive"),
		"Rollout":                 argoRollout,
		"Workflow":                outcome("phase", "Succeeded", "Failed", "Error"),
		"WorkflowTemplate":        exists,
	},

	"apiextensions.crossplane.io": {
		"CompositeResourceDefinition": compositeResourceDefinition,
		"Composition":                 exists,
		"CompositionRevision":         exists,
		"EnvironmentConfig":           exists,
	},
	"pkg.crossplane.io": {
		"Configuration":           crossplanePackage,
		"DeploymentRuntimeConfig": exists,
		"Function":                crossplanePackage,
		"ImageConfig":             exists,
		"Provider":                crossplanePackage,
	},
	".crossplane.io": crossplaneProviderRules,
	".upbound.io":    crossplaneProviderRules,

	".cnrm.cloud.google.com":      {anyKind: requires("Ready")},
	"core.cnrm.cloud.google.com":  {},
	".core.cnrm.cloud.google.com": {},
	"configsync.gke.io":           {"RepoSync": configSync, "RootSync": configSync},
	"cloud.google.com":            {"BackendConfig": exists},
	"networking.gke.io":           {"FrontendConfig": exists, "ManagedCertificate": managedCertificate},

	"elbv2.k8s.aws":                     {"TargetGroupBinding": targetGroupBinding},
	"eks.amazonaws.com":                 {"TargetGroupBinding": targetGroupBinding},
	"externaldns.k8s.io":                {"DNSEndpoint": seenByController},
	"flagger.app":                       {"AlertProvider": readyIfReported, "Canary": flaggerCanary, "MetricTemplate": readyIfReported},
	"opentelemetry.io":                  {"Instrumentation": exists, "OpenTelemetryCollector": openTelemetryCollector},
	"postgres-operator.crunchydata.com": {"PostgresCluster": postgresCluster},

	// The status of these lists only what uses them.
	"keda.sh": {"ClusterTriggerAuthentication": exists, "TriggerAuthentication": exists},

	// These declare a status that many installations never write.
	"caching.internal.knative.dev": {"Image": readyIfReported},
	"extensions.istio.io":          {anyKind: istio},
	"networking.istio.io":          {anyKind: istio},
	"security.istio.io":            {anyKind: istio},
	"telemetry.istio.io":           {anyKind: istio},
	"secrets-store.csi.x-k8s.io":   {"SecretProviderClass": exists},
	"monitoring.coreos.com": {
		"AlertmanagerConfig": prometheusConfig,
		"PodMonitor":         prometheusConfig,
		"Probe":              prometheusConfig,
		"PrometheusRule":     prometheusConfig,
		"ScrapeConfig":       prometheusConfig,
		"ServiceMonitor":     prometheusConfig,
	},
}

// operatorRulesFor returns the entry for the group itself, or else for its longest suffix.
func operatorRulesFor(group string) map[string]kindRule {
	for group != "" {
		if rules, ok := operatorRules[group]; ok {
			return rules
		}
		next := strings.IndexByte(group[1:], '.')
		if next < 0 {
			break
		}
		group = group[1+next:]
	}
	return nil
}

// outcome returns a rule that reads one field of the status, which has one ready value and may
// have terminal failure values.
func outcome(field, ready string, failed ...string) kindRule {
	return func(o object) wait.Verdict {
		switch value := o.status.text(field); {
		case value == "":
			return noStatus()
		case value == ready:
			return wait.Readyf("%s is %s", field, value)
		case slices.Contains(failed, value):
			return wait.Failedf("%s is %s%s", field, value, o.explanation())
		default:
			return wait.Pendingf("%s is %s%s", field, wait.OneLine(value), o.explanation())
		}
	}
}

// istio needs each condition that istiod has written to be True. Often there is none. A condition that no
// longer applies can stay in the status, so an outdated one is ignored if another is current.
func istio(o object) wait.Verdict {
	all := o.conditions()
	if o.kind == "WorkloadEntry" && o.text("metadata", "annotations", "proxy.istio.io/health-checks-enabled") == "true" {
		return all.allTrue(o.generation, "Healthy")
	}
	verdict, anyCurrent := exists(o), false
	for _, conditionType := range []string{"Reconciled", "ZtunnelAccepted", "WaypointAccepted", "istio.io/WaypointBound"} {
		switch c := all.find(conditionType); {
		case !c.present, c.olderThan(o.generation) && anyCurrent:
		case c.olderThan(o.generation):
			verdict = c.expect(isTrue, o.generation)
		case !c.isTrue(), c.Reason == "PartiallyInvalid":
			return c.verdict(wait.Pending)
		default:
			verdict, anyCurrent = c.verdict(wait.Ready), true
		}
	}
	return verdict
}

// prometheusConfig needs each Prometheus or Alertmanager that reports on the object to have
// accepted it. The operator writes those reports only behind a feature gate.
func prometheusConfig(o object) wait.Verdict {
	for binding := range o.status.each("bindings") {
		if verdict := conditionsOf(binding).allTrue(o.generation, "Accepted"); verdict.State != wait.Ready {
			return withPrefix(binding.text("resource")+" "+binding.text("namespace")+"/"+binding.text("name"), verdict)
		}
	}
	return exists(o)
}

// readyIfReported needs the Ready condition to be True only if there is one. It is for kinds that only
// some installations reconcile, such as Flux Alerts.
func readyIfReported(o object) wait.Verdict {
	if ready := o.conditions().find("Ready"); ready.present {
		return ready.expect(isTrue, o.generation)
	}
	return exists(o)
}

// managedCertificate needs the certificate and each domain to be Active. FailedNotVisible is not a
// failure, because Google retries until DNS is right.
func managedCertificate(o object) wait.Verdict {
	verdict := outcome("certificateStatus", "Active", "ProvisioningFailedPermanently")(o)
	if verdict.State == wait.Failed {
		return verdict
	}
	domains := map[string]string{}
	for domain := range o.status.each("domainStatus") {
		domains[domain.text("domain")] = domain.text("status")
	}
	// The kind has no observedGeneration, so only the domains show that the status is outdated.
	for _, name := range o.spec.list("domains") {
		switch name := scalarText(name); domains[name] {
		case "Active":
		case "":
			return wait.Pendingf("domain %s has no status yet", wait.OneLine(name))
		default:
			return wait.Pendingf("domain %s is %s", wait.OneLine(name), wait.OneLine(domains[name])).
				Hintf("The domain must resolve to the load balancer of an Ingress that names this certificate, " +
					"and any CAA record must allow pki.goog or letsencrypt.org. Issuing can then take an hour.")
		}
	}
	if wanted := len(o.spec.list("domains")); wanted > 0 && len(domains) > wanted {
		return wait.Pendingf("its status has a domain that its spec does not, so the certificate will be issued again")
	}
	return verdict
}

// targetGroupBinding goes by the generation, since only some releases of its controller write conditions.
func targetGroupBinding(o object) wait.Verdict {
	if len(o.conditions()) > 0 {
		return byConvention(o)
	}
	return seenByController(o)
}

// flaggerCanary is also ready in the phase Initialized, in which a Canary stays until its first rollout.
func flaggerCanary(o object) wait.Verdict {
	if o.status.text("phase") == "Initialized" {
		return wait.Readyf("phase is Initialized")
	}
	return outcome("phase", "Succeeded")(o)
}

// openTelemetryCollector does not wait for a sidecar, which has no Pods of its own.
func openTelemetryCollector(o object) wait.Verdict {
	if o.spec.text("mode") == "sidecar" {
		return readyIfReported(o)
	}
	return o.withoutRule(SchemaWithStatus)
}

// postgresCluster judges Crunchy Data's kind by its instance sets. Its conditions are about backups and the proxy.
func postgresCluster(o object) wait.Verdict {
	reported := map[string]fields{}
	for instances := range o.status.each("instances") {
		reported[instances.text("name")] = instances
	}
	for i, instances := range slices.Collect(o.spec.each("instances")) {
		// The operator names an unnamed set by its position.
		name := cmp.Or(instances.text("name"), fmt.Sprintf("%02d", i))
		want := instances.countOr(1, "replicas")
		for _, count := range []string{"readyReplicas", "updatedReplicas"} {
			if have := reported[name].count(count); have < want {
				return wait.Pendingf("instance set %s: %s is %d of %d", wait.OneLine(name), count, have, want)
			}
		}
	}
	return o.withoutRule(SchemaWithStatus)
}
