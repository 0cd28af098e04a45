package main

import (
	"slices"

	"terraform-provider-readiness/internal/gcp/resource"
)

type (
	checks = []resource.Check
	list   = []string
	when   = resource.Condition
)

const (
	unset = resource.Unset
	set   = resource.Set
)

// writtenRules are the rules for kinds whose schema is misleading, or says too little to derive a rule.
// The first one that covers a kind is used.
var writtenRules = slices.Concat(computeRules, cloudRunRules, jobRules, otherRules, nestedStateRules, secondStateRules,
	extraReadyValues, kindsWithoutRule, statelessKinds)

// opportunistic groups never update the instances that they already have.
var opportunistic = &when{Field: "updatePolicy.type", Pattern: "^OPPORTUNISTIC$"}

var computeRules = []override{
	{api: "compute", collections: list{"images/family"}, checks: checks{ends("status", list{"READY"}, "DELETING", "FAILED")}},
	{
		api: "compute", collections: list{"sslCertificates"},
		checks: checks{
			// Google retries after PROVISIONING_FAILED and RENEWAL_FAILED.
			{Field: "managed.status", Ready: list{"ACTIVE"}, Failed: list{"PROVISIONING_FAILED_PERMANENTLY"}, If: &when{Field: "managed"}},
			{Field: "managed", Ready: list{set}, If: &when{Field: "type", Pattern: "^MANAGED$"}},
		},
		causes: list{"managed.domainStatus.*"},
	},
	{
		api: "compute", collections: list{"instanceGroupManagers"},
		checks: checks{
			is("status.isStable", "true"),
			{Field: "status.versionTarget.isReached", Ready: list{"true"}, If: &when{Field: "status.versionTarget"}, Unless: opportunistic},
			{Field: "status.allInstancesConfig.effective", Ready: list{"true"}, If: &when{Field: "allInstancesConfig"}, Unless: opportunistic},
		},
		causes: list{"status.bulkInstanceOperation.lastProgressCheck.error"},
	},
	{
		api: "compute", collections: list{"forwardingRules"},
		checks: checks{
			{Field: "pscConnectionStatus", Ready: list{"ACCEPTED", unset}, Failed: list{"REJECTED", "CLOSED"}},
			{Field: "pscConnectionStatus", Ready: list{set}, If: &when{Field: "target", Pattern: "/serviceAttachments/"}},
		},
	},
	{
		api: "compute", collections: list{"regions/*/networkEndpointGroups"},
		checks: checks{{Field: "pscData.pscConnectionStatus", Ready: list{"ACCEPTED", unset}, Failed: list{"REJECTED", "CLOSED"}}},
	},
	{api: "compute", collections: list{"routes"}, checks: checks{is("routeStatus", "ACTIVE", unset)}},
	{
		api: "compute", collections: list{"futureReservations"},
		checks: checks{{
			Field: "status.procurementStatus", Ready: list{"FULFILLED"},
			Failed: list{"CANCELLED", "DECLINED", "FAILED", "FAILED_PARTIALLY_FULFILLED"},
		}},
	},
}

var (
	runCauses   = list{"conditions.state=CONDITION_FAILED", "conditions.state=CONDITION_PENDING", "conditions.state=CONDITION_RECONCILING"}
	runV1Causes = list{"status.conditions.status=False", "status.conditions.status=Unknown"}
)

func runCondition(field string) resource.Check {
	return resource.Check{Field: field, Ready: list{"CONDITION_SUCCEEDED"}, Failed: list{"CONDITION_FAILED"}}
}

func runV1Condition(conditionType string) resource.Check {
	return resource.Check{Field: "status.conditions.type=" + conditionType + ".status", Ready: list{"True"}, Failed: list{"False"}}
}

var cloudRunRules = []override{
	{
		api: "run", version: "v2", collections: list{"services", "jobs", "workerPools", "instances"},
		checks: checks{
			failsIfSet("deleteTime"),
			runCondition("terminalCondition.state"),
			// This is last because after a failed rollout it stays at the generation that worked.
			{Field: "observedGeneration", Equals: "generation", If: &when{Field: "observedGeneration"}},
		},
		causes: append(list{"terminalCondition"}, runCauses...),
	},
	{
		api: "run", version: "v2", collections: list{"revisions"},
		checks: checks{failsIfSet("deleteTime"), runCondition("conditions.type=Ready.state")}, causes: runCauses,
	},
	{
		api: "run", version: "v2", collections: list{"executions", "tasks"},
		checks: checks{runCondition("conditions.type=Completed.state")}, causes: runCauses,
	},
	{
		api: "run", version: "v1", collections: list{"services", "jobs", "revisions", "configurations", "routes", "domainmappings", "workerpools", "instances"},
		checks: checks{{Field: "status.observedGeneration", Equals: "metadata.generation"}, runV1Condition("Ready")}, causes: runV1Causes,
	},
	{api: "run", version: "v1", collections: list{"executions", "tasks"}, checks: checks{runV1Condition("Completed")}, causes: runV1Causes},
}

var streaming = &when{Field: "type", Pattern: "^JOB_TYPE_STREAMING$"}

// continuous migrations run until someone promotes them.
var continuous = &when{Field: "type", Pattern: "^CONTINUOUS$"}

var jobRules = []override{
	{
		api: "datamigration", version: "v1", collections: list{"migrationJobs"},
		checks: checks{
			{Field: "state", Unless: continuous, Ready: list{"COMPLETED"}, Failed: list{"DELETED", "DELETING", "FAILED"}},
			{Field: "state", If: continuous, Ready: list{"RUNNING", "COMPLETED"}, Failed: list{"DELETED", "DELETING", "FAILED"}},
			{Field: "phase", If: continuous, Unless: &when{Field: "state", Pattern: "^COMPLETED$"}, Ready: list{"CDC", "READY_FOR_PROMOTE"}},
		},
		causes: list{"error"},
	},
	{
		api: "datamigration", collections: list{"migrationJobs/*/objects"},
		checks: checks{
			ends("state", list{"RUNNING", "COMPLETED"}, "FAILED"),
			{Field: "phase", Unless: &when{Field: "state", Pattern: "^COMPLETED$"}, Ready: list{"CDC", "READY_FOR_PROMOTE"}},
		},
		causes: list{"error"},
	},
	// A session is usable while it is ACTIVE. FINISHED means that it has been given up.
	{api: "testing", collections: list{"deviceSessions"}, checks: checks{ends("state", list{"ACTIVE"}, "ERROR", "EXPIRED", "FINISHED", "UNAVAILABLE")}},
	{
		api: "bigquery", collections: list{"jobs"},
		checks: checks{is("status.state", "DONE"), failsIfSet("status.errorResult")}, causes: list{"status.errorResult"},
	},
	{
		api: "dataflow", collections: list{"jobs"},
		checks: checks{
			{
				Field: "currentState", If: streaming, Ready: list{"JOB_STATE_RUNNING"},
				Failed: list{"JOB_STATE_FAILED", "JOB_STATE_CANCELLED", "JOB_STATE_DRAINED", "JOB_STATE_UPDATED", "JOB_STATE_DONE"},
			},
			{
				Field: "currentState", Unless: streaming, Ready: list{"JOB_STATE_DONE"},
				Failed: list{"JOB_STATE_FAILED", "JOB_STATE_CANCELLED", "JOB_STATE_DRAINED", "JOB_STATE_UPDATED"},
			},
		},
	},
	{
		api: "batch", collections: list{"jobs"},
		checks: checks{{Field: "status.state", Ready: list{"SUCCEEDED"}, Failed: list{"FAILED", "CANCELLED", "DELETION_IN_PROGRESS"}}},
		causes: list{"status.statusEvents.type=STATUS_CHANGED"},
	},
	{
		api: "workflowexecutions", collections: list{"executions"},
		checks: checks{{Field: "state", Ready: list{"SUCCEEDED"}, Failed: list{"FAILED", "CANCELLED"}}},
		// error.payload is the workflow's own data, and error.context is Google's account of it.
		causes: list{"error.context", "stateError"},
	},
	{
		api: "deploymentmanager", collections: list{"deployments"},
		checks: checks{is("operation.status", "DONE"), failsIfSet("operation.error")}, causes: list{"operation.error"},
	},
	{
		api: "websecurityscanner", collections: list{"scanRuns"},
		checks: checks{is("executionState", "FINISHED"), {Field: "resultState", Ready: list{"SUCCESS"}, Failed: list{"ERROR", "KILLED"}}},
	},
	{
		api: "runtimeconfig", collections: list{"waiters"},
		checks: checks{is("done", "true"), failsIfSet("error")}, causes: list{"error"},
	},
}

var otherRules = []override{
	{
		api: "certificatemanager", collections: list{"certificates"},
		checks: checks{
			{Field: "managed.state", Ready: list{"ACTIVE"}, Failed: list{"FAILED"}, If: &when{Field: "managed"}},
			{Field: "managedIdentity.state", Ready: list{"ACTIVE"}, Failed: list{"FAILED"}, If: &when{Field: "managedIdentity"}},
		},
		causes: list{"managed.provisioningIssue", "managed.authorizationAttemptInfo.state=FAILED", "managedIdentity.provisioningIssue"},
	},
	{
		api: "appengine", collections: list{"authorizedCertificates"},
		checks: checks{{Field: "managedCertificate.status", Ready: list{"OK"}, Failed: list{"FAILED_PERMANENT"}, If: &when{Field: "managedCertificate"}}},
	},
	{
		api: "sqladmin", collections: list{"instances"},
		checks: checks{
			{Field: "state", Ready: list{"RUNNABLE"}, Failed: list{"FAILED", "SUSPENDED", "PENDING_DELETE"}},
			// A stopped instance is RUNNABLE too, with the policy NEVER.
			is("settings.activationPolicy", "ALWAYS", "ON_DEMAND", "SQL_ACTIVATION_POLICY_UNSPECIFIED", unset),
		},
		causes: list{"suspensionReason"},
	},
	{
		api: "dataproc", collections: list{"clusters"},
		checks: checks{
			{Field: "status.state", Ready: list{"RUNNING"}, Failed: list{"ERROR", "ERROR_DUE_TO_UPDATE", "DELETING"}},
			is("status.substate", unset, "UNSPECIFIED"),
		},
		causes: list{"status.detail"},
	},
	{
		api: "gkehub", version: "v1", collections: list{"locations/*/features"},
		checks: checks{{Field: "resourceState.state", Ready: list{"ACTIVE"}, Failed: list{"DISABLING"}}},
	},
	{
		api: "cloudkms", collections: list{"cryptoKeys"},
		// Only symmetric keys have a primary version.
		checks: checks{{
			Field: "primary.state", If: &when{Field: "primary"}, Ready: list{"ENABLED"},
			Failed: list{"DESTROYED", "DESTROY_SCHEDULED", "GENERATION_FAILED", "IMPORT_FAILED"},
		}},
		causes: list{"primary.generationFailureReason", "primary.importFailureReason"},
	},
	{api: "eventarc", version: "v1", collections: list{"locations/*/triggers"}, checks: checks{is("conditions.*.code", unset, "OK")}, causes: list{"conditions.*"}},
	{
		api: "workstations", collections: list{"workstationClusters", "workstationConfigs"},
		checks: checks{failsIfSet("deleteTime"), is("degraded", unset)}, causes: list{"conditions"},
	},
	{
		api: "firestore", collections: list{"fields"},
		checks: checks{
			{Field: "indexConfig.indexes.*.state", Ready: list{"READY", unset}, Failed: list{"NEEDS_REPAIR"}},
			{Field: "ttlConfig.state", Ready: list{"ACTIVE", unset}, Failed: list{"NEEDS_REPAIR"}},
		},
	},
	{
		api: "vmwareengine", collections: list{"networkPolicies"},
		checks: checks{is("internetAccess.state", "ACTIVE", "UNPROVISIONED", unset), is("externalIp.state", "ACTIVE", "UNPROVISIONED", unset)},
	},
	{api: "monitoring", collections: list{"notificationChannels"}, checks: checks{is("verificationStatus", "VERIFIED", "VERIFICATION_STATUS_UNSPECIFIED", unset)}},
	{
		api: "bigquery", collections: list{"routines"},
		checks: checks{{Field: "buildStatus.buildState", Ready: list{"SUCCEEDED", unset}, Failed: list{"FAILED"}}}, causes: list{"buildStatus.errorResult"},
	},
	{
		api: "networkconnectivity", version: "v1", collections: list{"internalRanges"},
		checks: checks{{Field: "rangeStatus", Ready: list{"ACTIVE", unset}, Failed: list{"DELETING"}}},
	},
	{api: "bigtableadmin", collections: list{"tables"}, checks: checks{is("clusterStates.*.replicationState", "READY", "READY_OPTIMIZING", unset)}},
	{
		api: "firebasehosting", collections: list{"customDomains"},
		checks: checks{
			failsIfSet("deleteTime"), is("hostState", "HOST_ACTIVE"), is("ownershipState", "OWNERSHIP_ACTIVE"),
			is("cert.state", "CERT_ACTIVE", "CERT_EXPIRING_SOON"),
		},
		causes: list{"issues", "cert.issues"},
	},
	{
		api: "firebaseapphosting", collections: list{"domains"},
		checks: checks{
			failsIfSet("deleteTime"),
			{Field: "customDomainStatus.hostState", Ready: list{"HOST_ACTIVE"}, If: &when{Field: "customDomainStatus"}},
			is("customDomainStatus.ownershipState", "OWNERSHIP_ACTIVE", unset),
			{Field: "customDomainStatus.certState", Ready: list{"CERT_ACTIVE", "CERT_EXPIRING_SOON"}, If: &when{Field: "customDomainStatus"}},
		},
		causes: list{"customDomainStatus.issues"},
	},
	{
		api: "dlp", collections: list{"storedInfoTypes"},
		checks: checks{{Field: "currentVersion.state", Ready: list{"READY"}, Failed: list{"FAILED", "INVALID"}}, is("pendingVersions", unset)},
	},
	{api: "networkconnectivity", version: "v1", collections: list{"serviceConnectionPolicies"}, checks: checks{is("pscConnections.*.state", "ACTIVE", unset)}},
	{
		api: "apigee", collections: list{"endpointAttachments"},
		checks: checks{{Field: "state", Ready: list{"ACTIVE"}, Failed: list{"DELETING"}}, ends("connectionState", list{"ACCEPTED", "ACCEPTED_LIMITED_CAPACITY"}, "CLOSED", "REJECTED")},
	},
}

var extraReadyValues = []override{
	{api: "compute", collections: list{"addresses"}, alsoReady: list{"RESERVED"}},
	{api: "apigee", collections: list{"natAddresses"}, alsoReady: list{"RESERVED"}},
	{api: "compute", collections: list{"publicDelegatedPrefixes"}, alsoReady: list{"ANNOUNCED", "ANNOUNCED_TO_GOOGLE", "ANNOUNCED_TO_INTERNET", "READY_TO_ANNOUNCE"}},
	// These have a COMPLETED state, but are not jobs.
	{api: "aiplatform", collections: list{"schedules"}, alsoReady: list{"ACTIVE"}},
	{api: "auditmanager", collections: list{"auditSchedules"}, alsoReady: list{"SCHEDULE_STATE_ACTIVE"}},
	// These jobs run until they are stopped.
	{api: "aiplatform", collections: list{"modelDeploymentMonitoringJobs"}, alsoReady: list{"JOB_STATE_RUNNING"}},
	{api: "datalabeling", collections: list{"evaluationJobs"}, alsoReady: list{"SCHEDULED"}},
	{api: "dlp", collections: list{"dlpJobs"}, alsoReady: list{"ACTIVE"}},
	// The descriptions of these values say that the resource works, or that the job has ended without an error.
	{api: "firebaseappdistribution", collections: list{"releases"}, alsoReady: list{"NO_TESTS_REQUESTED", unset}},
	{api: "osconfig", collections: list{"patchJobs"}, alsoReady: list{"COMPLETED_WITH_INACTIVE_VMS"}},
	{api: "rapidmigrationassessment", collections: list{"collectors"}, alsoReady: list{"STATE_REGISTERED"}},
	{api: "retail", collections: list{"models"}, alsoReady: list{"TUNED"}},
	// Only proxy-only subnetworks are sure to have a state.
	{api: "compute", collections: list{"subnetworks"}, alsoReady: list{unset}},
	// The state is that of the latest run, and there may have been none.
	{api: "bigquerydatatransfer", collections: list{"transferConfigs"}, alsoReady: list{unset}},
}

// kindsWithoutRule have no state field, and yet are not ready just because they exist.
var kindsWithoutRule = []override{
	{api: "aiplatform", collections: list{"featureMonitorJobs"}, noRule: true},
	{api: "apigee", collections: list{"archiveDeployments"}, noRule: true},
	{api: "appengine", collections: list{"instances"}, noRule: true},
	{api: "cloudtasks", collections: list{"tasks"}, noRule: true},
	{api: "compute", collections: list{"global/vmExtensionPolicies"}, noRule: true},
	{api: "integrations", collections: list{"executions"}, noRule: true},
	{api: "migrationcenter", collections: list{"assetsExportJobs", "reportExportJobs"}, noRule: true},
	{api: "osconfig", collections: list{"osPolicyAssignments/*/report"}, noRule: true},
	{api: "saasservicemgmt", collections: list{"unitGroupOperations"}, noRule: true},
	{api: "vmmigration", collections: list{"imageImports", "sources"}, noRule: true},
}

// statelessKinds have a state, at some depth, that says nothing about their own readiness.
var statelessKinds = []override{
	// These hold the state of another resource, a past run or a copy.
	{api: "advisorynotifications", collections: list{"notifications"}},
	{api: "aiplatform", collections: list{"specialistPools"}},
	{api: "apihub", collections: list{"curations", "specs"}},
	{api: "backupdr", collections: list{"dataSourceReferences"}},
	{api: "bigquery", collections: list{"models"}},
	{api: "ces", collections: list{"evaluations"}},
	{api: "cloudbuild", collections: list{"triggers"}},
	{api: "cloudnumberregistry", collections: list{"realms"}},
	{api: "compute", collections: list{"networkAttachments", "serviceAttachments", "global/networkEndpointGroups", "zones/*/networkEndpointGroups"}},
	{api: "config", collections: list{"deploymentGroups/*/revisions"}},
	{api: "dialogflow", collections: list{"examples", "playbooks/*/versions", "sipTrunks", "testCases"}},
	{api: "firebasehosting", collections: list{"channels", "releases"}},
	{api: "migrationcenter", collections: list{"assets"}},
	{api: "monitoring", collections: list{"uptimeCheckConfigs"}},
	{api: "recommender", collections: list{"recommendations"}},
	{api: "redis", collections: list{"aclPolicies/*/revisions"}},
	{api: "websecurityscanner", collections: list{"scanConfigs"}},
	// In these, the field is a setting or a measurement.
	{api: "accesscontextmanager", collections: list{"servicePerimeters"}},
	{api: "aiplatform", collections: list{"metadataStores"}},
	{api: "compute", collections: list{"urlMaps"}},
}
