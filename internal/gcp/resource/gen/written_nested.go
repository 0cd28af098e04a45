package main

import "terraform-provider-readiness/internal/gcp/resource"

// nestedStateRules are for kinds that have no state of their own, and show unfinished work in another field.
var nestedStateRules = []override{
	{api: "accessapproval", collections: list{"approvalRequests"}, alsoCheck: checks{failsIfSet("dismiss"), is("approve", set)}},
	{api: "admin", collections: list{"domains", "domainaliases"}, alsoCheck: checks{is("verified", "true")}},
	{
		api: "aiplatform", collections: list{"locations/*/endpoints"},
		alsoCheck: checks{pscAutomation("privateServiceConnectConfig")},
	},
	{
		api: "aiplatform", collections: list{"indexEndpoints"},
		alsoCheck: checks{pscAutomation("privateServiceConnectConfig"), pscAutomation("deployedIndexes.*")},
	},
	{api: "aiplatform", collections: list{"evaluationItems"}, alsoCheck: checks{failsIfSet("error")}, causes: list{"error"}},
	{
		api: "aiplatform", collections: list{"featureViewSyncs"},
		alsoCheck: checks{is("runTime.endTime", set), failsIfSet("finalStatus.code")}, causes: list{"finalStatus"},
	},
	{api: "aiplatform", collections: list{"nasTrialDetails"}, noRule: true},
	{api: "appengine", collections: list{"domainMappings"}, alsoCheck: checks{is("sslSettings.pendingManagedCertificateId", unset)}},
	{
		api: "assuredworkloads", collections: list{"workloads"},
		alsoCheck: checks{
			ends("ekmProvisioningResponse.ekmProvisioningState", list{"EKM_PROVISIONING_STATE_COMPLETED", unset}, "EKM_PROVISIONING_STATE_FAILED"),
			is("kajEnrollmentState", "KAJ_ENROLLMENT_STATE_COMPLETE", unset),
		},
	},
	{api: "bigquery", collections: list{"datasets"}, alsoCheck: checks{is("linkedDatasetMetadata.linkState", "LINKED", unset)}},
	{
		api: "bigquery", collections: list{"tables"},
		alsoCheck: checks{is("tableReplicationInfo.replicationStatus", "ACTIVE", unset)}, causes: list{"tableReplicationInfo.replicationError"},
	},
	{api: "bigtableadmin", collections: list{"materializedViews"}, alsoCheck: checks{is("clusterStates.*.replicationState", "READY", unset)}},
	{
		api: "clouddeploy", collections: list{"deliveryPipelines"},
		alsoCheck: checks{trueIfPresent("condition.pipelineReadyCondition", "condition.pipelineReadyCondition.status")},
		causes:    list{"condition.targetsPresentCondition.missingTargets", "condition.targetsTypeCondition.errorDetails"},
	},
	{
		api: "cloudidentity", collections: list{"groups"},
		alsoCheck: checks{ends("dynamicGroupMetadata.status.status", list{"UP_TO_DATE", unset}, "INVALID_QUERY")},
	},
	{
		api: "cloudidentity", collections: list{"securitySettings"},
		alsoCheck: checks{is("memberRestriction.evaluation.state", "COMPLIANT", "FORWARD_COMPLIANT", "NON_COMPLIANT", unset)},
	},
	{
		api: "compute", collections: list{"vmExtensionStates"},
		alsoCheck: checks{ends("enforcementState", list{"INSTALLED"}, "INCOMPATIBLE", "INSTALL_FAILED", "ROLLBACK_FAILED"), is("healthStatus", "RUNNING")},
	},
	{
		api: "containeranalysis", version: "v1", collections: list{"occurrences"},
		alsoCheck: checks{ends("discovery.analysisStatus", list{"FINISHED_SUCCESS", "COMPLETE", unset}, "FINISHED_FAILED", "FINISHED_UNSUPPORTED")},
	},
	{api: "dataform", collections: list{"compilationResults"}, alsoCheck: checks{failsIfSet("compilationErrors")}, causes: list{"compilationErrors"}},
	{
		api: "dataplex", collections: list{"dataAssets"},
		alsoCheck: checks{ends("accessGroupConfigs.*.state", list{"APPLIED", "UNSUPPORTED", unset}, "FAILED")},
	},
	{
		api: "datastream", collections: list{"objects"},
		alsoCheck: checks{ends("backfillJob.state", list{"COMPLETED", "NOT_STARTED", unset}, "FAILED", "UNSUPPORTED"), is("errors", unset)},
		causes:    list{"errors", "backfillJob.errors"},
	},
	{
		api: "deploymentmanager", collections: list{"resources"},
		alsoCheck: checks{ends("update.state", list{unset}, "ABORTED", "FAILED")}, causes: list{"update.error"},
	},
	{
		api: "deploymentmanager", collections: list{"global/types", "typeProviders"},
		alsoCheck: checks{is("operation.status", "DONE", unset), failsIfSet("operation.error")}, causes: list{"operation.error"},
	},
	{
		api: "devicerun", collections: list{"sessions"},
		alsoCheck: checks{
			is("sessionReport.status.statusType", "DONE"),
			ends("sessionReport.result.resultType", list{"PASSED"}, "CANCELLED", "ERROR", "FAILED", "TIMED_OUT"),
		},
	},
	{api: "dialogflow", collections: list{"testCases/*/results"}, alsoCheck: checks{ends("testResult", list{"PASSED"}, "FAILED")}},
	{
		api: "discoveryengine", collections: list{"documents"},
		alsoCheck: checks{is("indexStatus.pendingMessage", unset), is("indexStatus.errorSamples", unset)}, causes: list{"indexStatus.errorSamples"},
	},
	{
		api: "discoveryengine", collections: list{"collections"},
		alsoCheck: checks{ends("dataConnector.state", list{"ACTIVE", "RUNNING", "WARNING", unset}, "FAILED", "INITIALIZATION_FAILED")},
	},
	{
		api: "discoveryengine", collections: list{"dataStores", "engines", "identityMappingStores"},
		alsoCheck: checks{is("cmekConfig.state", "ACTIVE", "ACTIVE_ROTATING", unset)},
	},
	{api: "discoveryengine", collections: list{"projects"}, alsoCheck: checks{is("provisionCompletionTime", set)}},
	{api: "dlp", collections: list{"projectDataProfiles"}, alsoCheck: checks{failsIfSet("profileStatus.status.code")}, causes: list{"profileStatus.status"}},
	{api: "essentialcontacts", collections: list{"contacts"}, alsoCheck: checks{is("validationState", "VALID", unset)}},
	{api: "firebaseappdistribution", collections: list{"aabInfo"}, alsoCheck: checks{is("integrationState", "INTEGRATED")}},
	{
		api: "identitytoolkit", collections: list{"defaultSupportedIdpConfigs", "inboundSamlConfigs", "oauthIdpConfigs"},
		alsoCheck: checks{is("enabled", "true")},
	},
	{api: "iam", collections: list{"roles"}, alsoCheck: checks{{Field: "stage", Ready: list{unset}, If: &when{Field: "stage", Pattern: "^DISABLED$"}}}},
	{api: "ml", collections: list{"models"}, alsoCheck: checks{ends("defaultVersion.state", list{"READY", unset}, "FAILED")}},
	{api: "monitoring", collections: list{"alertPolicies"}, alsoCheck: checks{is("validity", unset)}, causes: list{"validity"}},
	{api: "networkconnectivity", collections: list{"destinations", "multicloudDataTransferConfigs"}, noRule: true},
	{
		api: "networkconnectivity", collections: list{"serviceConnectionMaps"},
		alsoCheck: checks{is("consumerPscConfigs.*.state", "VALID", unset), is("consumerPscConnections.*.state", "ACTIVE", unset)},
	},
	{
		// A test's result changes only when it is run again, but Terraform may be about to do that.
		api: "networkmanagement", collections: list{"connectivityTests"},
		alsoCheck: checks{
			is("reachabilityDetails.result", "REACHABLE"),
			{Field: "returnReachabilityDetails.result", Ready: list{"REACHABLE"}, If: &when{Field: "roundTrip", Pattern: "^true$"}},
			is("probingDetails.result", "REACHABLE", "UNDETERMINED", unset),
		},
		causes: list{"reachabilityDetails.error", "reachabilityDetails.traces.*.steps.*.drop.cause", "reachabilityDetails.traces.*.steps.*.abort.cause"},
	},
	{api: "networkmanagement", collections: list{"monitoringPoints"}, alsoCheck: checks{is("connectionStatus", "ONLINE")}},
	{api: "networkmanagement", collections: list{"networkPaths", "webPaths"}, alsoCheck: checks{is("monitoringStatus", "MONITORING")}},
	{api: "privateca", collections: list{"certificates"}, alsoCheck: checks{failsIfSet("revocationDetails")}},
	{api: "pubsublite", collections: list{"locations/*/subscriptions"}, alsoCheck: checks{is("exportConfig.currentState", "ACTIVE", "PAUSED", unset)}},
	{api: "storage", collections: list{"folders"}, alsoCheck: checks{is("pendingRenameInfo", unset)}},
	{api: "vision", collections: list{"productSets"}, alsoCheck: checks{is("indexError", unset), is("indexTime", set)}, causes: list{"indexError"}},
}

// trueIfPresent makes a check of a boolean that Google leaves out when it is false. It applies if parent is there,
// even with no fields.
func trueIfPresent(parent, field string) resource.Check {
	return resource.Check{Field: field, Ready: list{"true"}, If: &when{Field: parent}}
}

// deletedReference holds if Pub/Sub has replaced the name in a field, because what it named has been deleted.
func deletedReference(field string) *when { return &when{Field: field, Pattern: "^_deleted-[a-z]+_$"} }

// activeIfPresent makes a check of the state of each of the parts.
func activeIfPresent(prefix string, parts ...string) checks {
	var all checks
	for _, part := range parts {
		all = append(all, is(prefix+part+".state", "ACTIVE", unset))
	}
	return all
}

var usableKey = is("encryptionInfo.kmsKeyPrimaryState", "ENABLED", unset)

func pscAutomation(parent string) resource.Check {
	return ends(parent+".pscAutomationConfigs.*.state", list{"PSC_AUTOMATION_STATE_SUCCESSFUL", unset}, "PSC_AUTOMATION_STATE_FAILED")
}

// secondStateRules are for kinds whose state says that they exist or have ended, while another field says how.
var secondStateRules = []override{
	{api: "aiplatform", collections: list{"notebookRuntimes"}, alsoCheck: checks{is("healthState", "HEALTHY", unset)}},
	{api: "apigee", collections: list{"canaryevaluations"}, alsoCheck: checks{ends("verdict", list{"PASS"}, "FAIL")}},
	{api: "beyondcorp", collections: list{"appConnectors", "connectors"}, alsoCheck: checks{is("resourceInfo.status", "HEALTHY", unset)}},
	{api: "ces", collections: list{"evaluations/*/results"}, alsoCheck: checks{ends("evaluationStatus", list{"PASS", "SKIPPED"}, "FAIL")}},
	{
		api: "clouddeploy", collections: list{"releases"},
		alsoCheck: checks{trueIfPresent("condition.releaseReadyCondition", "condition.releaseReadyCondition.status")},
	},
	{
		api: "connectors", version: "v1", collections: list{"locations/*/connections"},
		alsoCheck: checks{is("eventingRuntimeData.status.state", "ACTIVE", "INGRESS_ENDPOINT_REQUIRED", unset)},
		causes:    list{"eventingRuntimeData.status.description"},
	},
	{
		api: "config", collections: list{"deploymentGroups"},
		alsoCheck: checks{ends("provisioningState", list{"PROVISIONED", "DEPROVISIONED", unset}, "FAILED_TO_DEPROVISION", "FAILED_TO_PROVISION")},
	},
	{
		api: "dataplex", collections: list{"zones/*/assets"},
		alsoCheck: checks{is("resourceStatus.state", "READY", unset), is("securityStatus.state", "READY", unset)},
		causes:    list{"resourceStatus.message", "securityStatus.message"},
	},
	{api: "dataplex", collections: list{"lakes"}, alsoCheck: checks{is("metastoreStatus.state", "READY", "NONE", unset)}, causes: list{"metastoreStatus.message"}},
	{api: "discoveryengine", collections: list{"dataConnector"}, alsoReady: list{"RUNNING", "WARNING"}},
	{
		api: "dlp", collections: list{"columnDataProfiles", "fileStoreDataProfiles", "tableDataProfiles"},
		alsoCheck: checks{failsIfSet("profileStatus.status.code")}, causes: list{"profileStatus.status"},
	},
	{api: "looker", collections: list{"instances", "backups"}, alsoCheck: checks{is("encryptionConfig.kmsKeyState", "VALID", unset)}},
	{api: "ml", collections: list{"trials"}, alsoCheck: checks{failsIfSet("trialInfeasible")}},
	{
		api: "netapp", collections: list{"replications"}, alsoReady: list{"EXTERNALLY_MANAGED_REPLICATION"},
		alsoCheck: checks{is("mirrorState", "MIRRORED", "TRANSFERRING", "STOPPED", "EXTERNALLY_MANAGED", unset)},
	},
	{
		api: "netapp", collections: list{"volumes"}, alsoReady: list{"READ_ONLY"},
		alsoCheck: checks{ends("cacheParameters.cacheState", list{"PEERED", unset}, "ERROR")}, causes: list{"cacheParameters.stateDetails"},
	},
	{
		api: "netapp", collections: list{"backupVaults"},
		alsoCheck: checks{ends("encryptionState", list{"ENCRYPTION_STATE_COMPLETED", unset}, "ENCRYPTION_STATE_FAILED")},
	},
	// The agent that reports health is optional.
	{api: "notebooks", version: "v2", collections: list{"instances"}, alsoCheck: checks{is("healthState", "HEALTHY", "AGENT_NOT_INSTALLED", "AGENT_NOT_RUNNING", unset)}},
	{api: "notebooks", collections: list{"runtimes"}, alsoCheck: checks{is("healthState", "HEALTHY", "AGENT_NOT_INSTALLED", "AGENT_NOT_RUNNING", unset)}},
	// Only topics that import, and subscriptions that export, are sure to have a state.
	{
		api: "pubsub", version: "v1", collections: list{"projects/*/topics"}, alsoReady: list{unset},
		alsoCheck: append(
			activeIfPresent("ingestionDataSourceSettings.", "awsKinesis", "awsMsk", "azureEventHubs", "cloudStorage", "confluentCloud"),
			resource.Check{Field: "schemaSettings.schema", Ready: list{unset}, If: deletedReference("schemaSettings.schema")},
		),
	},
	{
		api: "pubsub", version: "v1", collections: list{"projects/*/subscriptions"}, alsoReady: list{unset},
		// A subscription cannot be attached to a topic again.
		alsoCheck: append(
			checks{{Field: "topic", Failed: list{set}, If: deletedReference("topic")}, failsIfSet("detached")},
			activeIfPresent("", "bigqueryConfig", "bigtableConfig", "cloudStorageConfig")...,
		),
	},
	{api: "redis", collections: list{"clusters"}, alsoCheck: checks{usableKey}},
	{api: "testing", collections: list{"testMatrices"}, alsoCheck: checks{ends("outcomeSummary", list{"SUCCESS"}, "FAILURE", "INCONCLUSIVE", "SKIPPED")}},
	{
		api: "toolresults", collections: list{"executions", "steps"},
		alsoCheck: checks{ends("outcome.summary", list{"success", "flaky", "unset", unset}, "failure", "inconclusive", "skipped")},
	},
	{api: "tpu", collections: list{"nodes"}, alsoCheck: checks{is("health", "HEALTHY", unset)}, causes: list{"healthDescription"}},
	{
		api: "vmwareengine", collections: list{"privateClouds"},
		alsoCheck: activeIfPresent("", "vcenter", "nsx", "hcx"),
	},
}
