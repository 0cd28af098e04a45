package resource

import (
	"encoding/json"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/wait"
	"terraform-provider-readiness/internal/wait/waittest"
)

// response is a body, and the verdict that it must get. A ready one names the value that decides,
// and any other a phrase of the verdict.
type response struct {
	body  string
	state wait.State
	text  string
}

func ready(body, value string) response    { return response{body, wait.Ready, value} }
func pending(body, phrase string) response { return response{body, wait.Pending, phrase} }
func failed(body, phrase string) response  { return response{body, wait.Failed, phrase} }

var responsesByName = map[string][]response{
	"//redis.googleapis.com/" + cacheID: {
		ready(`{"state": "READY"}`, "READY"),
		pending(`{"state": "CREATING", "statusMessage": "allocating"}`, "state is CREATING: allocating"),
		pending(`{"state": "ACTIVE"}`, "waits until state is READY"),
		pending(`{"state": "READY", "reconciling": true}`, "reconciling is true"),
		pending(`{}`, "state is not set"),
		pending(`{"state": {"nested": "READY"}}`, "state is set"),
		failed(`{"state": "DELETING"}`, "DELETING"),
	},
	"//workflowexecutions.googleapis.com/" + regional + "workflows/w/executions/e": {
		pending(`{"state": "ACTIVE"}`, "ACTIVE"),
		ready(`{"state": "SUCCEEDED"}`, "SUCCEEDED"),
		failed(`{"state": "FAILED", "error": {"payload": "hunter2", "context": "in step copy"}}`, "in step copy"),
	},
	"//aiplatform.googleapis.com/" + regional + "customJobs/1": {
		pending(`{"state": "JOB_STATE_RUNNING"}`, "RUNNING"),
		failed(`{"state": "JOB_STATE_FAILED", "error": {"code": 8, "message": "no GPUs", "details": [{"detail": "hunter2"}]}}`, "FAILED: no GPUs"),
	},
	"//cloudbuild.googleapis.com/" + regional + "builds/b": {
		pending(`{"status": "WORKING"}`, "WORKING"),
		ready(`{"status": "SUCCESS"}`, "SUCCESS"),
		failed(`{"status": "FAILURE", "failureInfo": {"detail": "step 0 exited with 1"}, "substitutions": {"_KEY": "hunter2"}}`, "step 0 exited with 1"),
		failed(`{"status": "TIMEOUT"}`, "TIMEOUT"),
	},
	"//compute.googleapis.com/" + zonal + "instances/vm": {
		ready(`{"status": "RUNNING"}`, "RUNNING"),
		pending(`{"status": "TERMINATED", "metadata": {"items": [{"value": "hunter2"}]}}`, "TERMINATED"),
	},
	"//compute.googleapis.com/" + zonal + "instances/vm/getGuestAttributes": {pending(`{"variableValue": "done"}`, "set ready_when")},
	"//compute.googleapis.com/" + zonal + "instanceGroupManagers/m": {
		ready(`{"status": {"isStable": true, "versionTarget": {"isReached": true}}}`, "true"),
		pending(`{"status": {"isStable": false, "versionTarget": {"isReached": true}}}`, "status.isStable is false"),
		pending(`{"status": {"isStable": true, "versionTarget": {}}}`, "isReached is false"),
		pending(`{"updatePolicy": {"type": "PROACTIVE"}, "status": {"isStable": true, "versionTarget": {}}}`, "isReached is false"),
		ready(`{"updatePolicy": {"type": "OPPORTUNISTIC"}, "allInstancesConfig": {}, "status": {"isStable": true, "versionTarget": {}}}`, "true"),
		pending(`{"updatePolicy": {"type": "OPPORTUNISTIC"}, "status": {"versionTarget": {}}}`, "isStable is false"),
	},
	"//compute.googleapis.com/" + zonal + "operations/o": {
		ready(`{"status": "DONE"}`, "DONE"),
		pending(`{"status": "RUNNING"}`, "RUNNING"),
		failed(`{"status": "DONE", "error": {"errors": [{"code": "QUOTA_EXCEEDED", "message": "No CPUs."}]}}`, "QUOTA_EXCEEDED: No CPUs."),
	},
	"//compute.googleapis.com/projects/p/global/sslCertificates/c": {
		ready(`{"type": "SELF_MANAGED"}`, ""),
		ready(`{"type": "MANAGED", "managed": {"status": "ACTIVE"}}`, "ACTIVE"),
		pending(`{"type": "MANAGED"}`, "managed is not set"),
		pending(`{"managed": {"status": "PROVISIONING", "domainStatus": {"a.example": "FAILED_NOT_VISIBLE"}}}`, "a.example: FAILED_NOT_VISIBLE"),
		failed(`{"managed": {"status": "PROVISIONING_FAILED_PERMANENTLY"}}`, "PERMANENTLY"),
	},
	"//compute.googleapis.com/projects/p/global/addresses/a":      {ready(`{"status": "RESERVED"}`, "RESERVED"), pending(`{"status": "RESERVING"}`, "RESERVING")},
	"//compute.googleapis.com/projects/p/regions/r/subnetworks/s": {ready(`{}`, ""), pending(`{"state": "DRAINING"}`, "DRAINING")},
	"//compute.googleapis.com/projects/p/regions/r/forwardingRules/f": {
		ready(`{"target": "projects/p/regions/r/targetPools/t"}`, ""),
		ready(`{"target": "x/serviceAttachments/s", "pscConnectionStatus": "ACCEPTED"}`, "ACCEPTED"),
		pending(`{"target": "x/serviceAttachments/s"}`, "pscConnectionStatus is not set"),
		pending(`{"pscConnectionStatus": "PENDING"}`, "PENDING"),
		failed(`{"pscConnectionStatus": "REJECTED"}`, "REJECTED"),
	},
	"//certificatemanager.googleapis.com/" + regional + "certificates/c": {
		ready(`{"pemCertificate": "text"}`, ""),
		pending(`{"managed": {}}`, "managed.state is not set"),
		failed(`{"managed": {"state": "FAILED", "authorizationAttemptInfo": [{"domain": "a.example", "state": "FAILED", "failureReason": "CAA"}]}}`, "a.example: CAA"),
	},
	"//run.googleapis.com/" + regional + "services/s": {
		ready(`{"generation": "2", "observedGeneration": "2", "terminalCondition": {"state": "CONDITION_SUCCEEDED"}}`, "CONDITION_SUCCEEDED"),
		pending(`{"generation": "2", "observedGeneration": "1", "terminalCondition": {"state": "CONDITION_SUCCEEDED"}}`, "behind generation"),
		pending(`{"reconciling": true, "terminalCondition": {"state": "CONDITION_FAILED"}}`, "reconciling is true"),
		failed(`{"generation": "2", "observedGeneration": "1", "terminalCondition": {"state": "CONDITION_FAILED", "message": "no image"}}`, "no image"),
		failed(`{"deleteTime": "2026-01-01T00:00:00Z", "terminalCondition": {"state": "CONDITION_SUCCEEDED"}}`, "deleteTime is set"),
	},
	"//run.googleapis.com/" + regional + "jobs/j/executions/e": {
		pending(`{"conditions": [{"type": "Started", "state": "CONDITION_SUCCEEDED"}]}`, "is not set"),
		ready(`{"conditions": [{"type": "Completed", "state": "CONDITION_SUCCEEDED"}]}`, "CONDITION_SUCCEEDED"),
		failed(`{"conditions": [{"type": "Completed", "state": "CONDITION_FAILED", "message": "exit code 1"}]}`, "condition Completed is CONDITION_FAILED: exit code 1"),
	},
	"https://us-east1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/p/services/s": {
		ready(`{"metadata": {"generation": 2}, "status": {"observedGeneration": 2, "conditions": [{"type": "Ready", "status": "True"}]}}`, "True"),
		pending(`{"metadata": {"generation": 2}, "status": {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "False"}]}}`, "behind"),
	},
	"//bigquery.googleapis.com/projects/p/jobs/j": {
		ready(`{"status": {"state": "DONE", "errors": [{"message": "a row was skipped"}]}}`, "DONE"),
		pending(`{"status": {"state": "RUNNING"}}`, "RUNNING"),
		failed(`{"status": {"state": "DONE", "errorResult": {"reason": "notFound", "message": "No table."}}}`, "notFound: No table."),
	},
	"//bigquery.googleapis.com/projects/p/queries/j": {pending(`{"jobComplete": false}`, "set ready_when")},
	"//dataflow.googleapis.com/" + regional + "jobs/j": {
		ready(`{"type": "JOB_TYPE_STREAMING", "currentState": "JOB_STATE_RUNNING"}`, "JOB_STATE_RUNNING"),
		pending(`{"type": "JOB_TYPE_BATCH", "currentState": "JOB_STATE_RUNNING"}`, "RUNNING"),
		pending(`{"currentState": "JOB_STATE_RUNNING"}`, "RUNNING"),
		ready(`{"type": "JOB_TYPE_BATCH", "currentState": "JOB_STATE_DONE"}`, "JOB_STATE_DONE"),
		failed(`{"type": "JOB_TYPE_STREAMING", "currentState": "JOB_STATE_CANCELLED"}`, "CANCELLED"),
	},
	"//dataproc.googleapis.com/projects/p/regions/r/clusters/c": {
		ready(`{"status": {"state": "RUNNING"}}`, "RUNNING"),
		pending(`{"status": {"state": "RUNNING", "substate": "UNHEALTHY"}}`, "UNHEALTHY"),
	},
	"//dataproc.googleapis.com/projects/p/regions/r/jobs/j": {
		pending(`{"status": {"state": "RUNNING"}}`, "RUNNING"),
		pending(`{"status": {"state": "ATTEMPT_FAILURE"}}`, "ATTEMPT_FAILURE"),
		failed(`{"done": true, "status": {"state": "ERROR", "details": "out of memory"}}`, "out of memory"),
	},
	"//sqladmin.googleapis.com/projects/p/instances/i": {
		ready(`{"state": "RUNNABLE", "settings": {"activationPolicy": "ALWAYS"}}`, "RUNNABLE"),
		pending(`{"state": "RUNNABLE", "settings": {"activationPolicy": "NEVER"}}`, "NEVER"),
	},
	"//redis.googleapis.com/" + regional + "operations/o": {
		pending(`{}`, "done is false"),
		ready(`{"done": true}`, "true"),
		failed(`{"done": true, "error": {"code": 3}}`, "error is set"),
	},
	"//monitoring.googleapis.com/projects/p/metricDescriptors/logging.googleapis.com/user/errors": {ready(`{}`, "")},
	"//networkmanagement.googleapis.com/projects/p/locations/global/connectivityTests/t": {
		ready(`{"reachabilityDetails": {"result": "REACHABLE"}}`, "REACHABLE"),
		pending(`{"reachabilityDetails": {"result": "UNREACHABLE", "traces": [{"steps": [{"drop": {"cause": "FIREWALL_RULE"}}]}]}}`, "UNREACHABLE: FIREWALL_RULE"),
		pending(`{"roundTrip": true, "reachabilityDetails": {"result": "REACHABLE"}}`, "returnReachabilityDetails.result is not set"),
		pending(`{"name": "t"}`, "is not set"),
	},
	"//datastream.googleapis.com/" + regional + "streams/s": {
		pending(`{"state": "FAILED", "errors": [{"message": "no route"}]}`, "FAILED: no route"),
		failed(`{"state": "FAILED_PERMANENTLY"}`, "PERMANENTLY"),
	},
	"//datamigration.googleapis.com/" + regional + "migrationJobs/j": {
		ready(`{"type": "CONTINUOUS", "state": "RUNNING", "phase": "CDC"}`, "RUNNING"),
		ready(`{"type": "CONTINUOUS", "state": "COMPLETED"}`, "COMPLETED"),
		pending(`{"type": "CONTINUOUS", "state": "RUNNING", "phase": "FULL_DUMP"}`, "FULL_DUMP"),
		pending(`{"type": "CONTINUOUS", "state": "STOPPED", "phase": "CDC"}`, "STOPPED"),
		pending(`{"type": "ONE_TIME", "state": "RUNNING", "phase": "FULL_DUMP"}`, "RUNNING"),
		failed(`{"type": "CONTINUOUS", "state": "FAILED", "phase": "CDC"}`, "FAILED"),
	},
	"//appengine.googleapis.com/apps/p/domainMappings/a.example": {
		ready(`{"sslSettings": {"certificateId": "1"}}`, ""),
		pending(`{"sslSettings": {"pendingManagedCertificateId": "2"}}`, "pendingManagedCertificateId is set"),
	},
	"//bigquery.googleapis.com/projects/p/datasets/d/tables/t": {
		ready(`{"type": "TABLE"}`, ""),
		ready(`{"tableReplicationInfo": {"replicationStatus": "REPLICATION_STATUS_UNSPECIFIED"}}`, ""),
		pending(`{"tableReplicationInfo": {"replicationStatus": "PERMISSION_DENIED"}}`, "PERMISSION_DENIED"),
		pending(`{"state": "CREATING"}`, "CREATING"),
	},
	"//testing.googleapis.com/projects/p/testMatrices/m": {
		ready(`{"state": "FINISHED", "outcomeSummary": "SUCCESS"}`, "FINISHED"),
		failed(`{"state": "FINISHED", "outcomeSummary": "FAILURE"}`, "FAILURE"),
	},
	"//dlp.googleapis.com/projects/p/locations/us/tableDataProfiles/t": {
		ready(`{"state": "DONE", "profileStatus": {"status": {}}}`, "DONE"),
		failed(`{"state": "DONE", "profileStatus": {"status": {"code": 7, "message": "No access."}}}`, "No access."),
	},
	"//oracledatabase.googleapis.com/" + regional + "goldengateDeployments/d": {ready(`{"properties": {"lifecycleState": "ACTIVE"}}`, "ACTIVE")},
	"//iam.googleapis.com/projects/p/roles/r":                                 {ready(`{"stage": "GA"}`, ""), pending(`{"stage": "DISABLED"}`, "DISABLED"), failed(`{"deleted": true}`, "deleted")},
	"//iam.googleapis.com/projects/p/locations/global/workloadIdentityPools/w": {
		ready(`{"state": "ACTIVE", "disabled": false}`, "ACTIVE"),
		pending(`{"state": "ACTIVE", "disabled": true}`, "disabled is true"),
	},
	"//iam.googleapis.com/locations/global/workforcePools/w/providers/p": {pending(`{"state": "ACTIVE", "disabled": true}`, "set ready_when")},
	"//cloudbuild.googleapis.com/" + regional + "connections/c": {
		pending(`{"installationState": {"stage": "COMPLETE"}, "disabled": true}`, "disabled is true"),
	},
	"//identitytoolkit.googleapis.com/projects/p/oauthIdpConfigs/o": {ready(`{"enabled": true}`, "true"), pending(`{}`, "enabled is false")},
	"//clouddeploy.googleapis.com/" + regional + "deliveryPipelines/d": {
		ready(`{}`, ""),
		ready(`{"condition": {"pipelineReadyCondition": {"status": true}}}`, "true"),
		pending(`{"condition": {"pipelineReadyCondition": {}, "targetsPresentCondition": {"missingTargets": ["prod"]}}}`, "status is false: prod"),
		pending(`{"suspended": true}`, "suspended is true"),
	},
	"//clouddeploy.googleapis.com/" + regional + "deliveryPipelines/d/releases/r": {
		ready(`{"renderState": "SUCCEEDED", "condition": {"releaseReadyCondition": {"status": true}}}`, "SUCCEEDED"),
		pending(`{"renderState": "SUCCEEDED", "condition": {"releaseReadyCondition": {}}}`, "status is false"),
	},
	"//netapp.googleapis.com/" + regional + "volumes/v": {
		ready(`{"state": "READ_ONLY"}`, "READ_ONLY"),
		ready(`{"state": "READY", "cacheParameters": {"cacheState": "PEERED"}}`, "READY"),
		pending(`{"state": "READY", "cacheParameters": {"cacheState": "PENDING_SVM_PEERING"}}`, "PENDING_SVM_PEERING"),
		failed(`{"state": "READY", "cacheParameters": {"cacheState": "ERROR", "stateDetails": "no origin"}}`, "ERROR: no origin"),
	},
	"//redis.googleapis.com/" + regional + "clusters/c": {
		ready(`{"state": "ACTIVE", "encryptionInfo": {"encryptionType": "GOOGLE_DEFAULT_ENCRYPTION"}}`, "ACTIVE"),
		pending(`{"state": "ACTIVE", "encryptionInfo": {"kmsKeyPrimaryState": "PERMISSION_DENIED"}}`, "PERMISSION_DENIED"),
	},
	"//memorystore.googleapis.com/" + regional + "instances/i": {
		ready(`{"state": "ACTIVE", "encryptionInfo": {"kmsKeyPrimaryState": "ENABLED"}}`, "ACTIVE"),
		pending(`{"state": "ACTIVE", "encryptionInfo": {"kmsKeyPrimaryState": "DISABLED"}}`, "DISABLED"),
	},
	"//pubsub.googleapis.com/projects/p/subscriptions/s": {
		ready(`{"topic": "projects/p/topics/t"}`, ""),
		pending(`{"state": "ACTIVE", "bigqueryConfig": {"state": "SCHEMA_MISMATCH"}}`, "SCHEMA_MISMATCH"),
		failed(`{"state": "ACTIVE", "topic": "_deleted-topic_"}`, "topic is _deleted-topic_"),
		failed(`{"state": "ACTIVE", "detached": true}`, "detached is true"),
	},
	"//pubsub.googleapis.com/projects/p/topics/t": {
		ready(`{"schemaSettings": {"schema": "projects/p/schemas/s"}}`, ""),
		pending(`{"schemaSettings": {"schema": "_deleted-schema_"}}`, "schema is _deleted-schema_"),
		pending(`{"ingestionDataSourceSettings": {"awsKinesis": {"state": "STREAM_NOT_FOUND"}}}`, "STREAM_NOT_FOUND"),
	},
	"//privateca.googleapis.com/" + regional + "caPools/p/certificates/c": {
		ready(`{}`, ""),
		failed(`{"revocationDetails": {"revocationState": "KEY_COMPROMISE"}}`, "revocationDetails is set"),
	},
	"gs://assets": {
		ready(`{"name": "assets"}`, ""),
		pending(`{"name": "assets", "state": "CREATING"}`, "CREATING"),
	},
	"//iam.googleapis.com/projects/p/serviceAccounts/a@b.example": {ready(`{}`, ""), pending(`{"disabled": true}`, "disabled is true")},
	"//iam.googleapis.com/projects/p/serviceAccounts":             {pending(`{"accounts": [{}]}`, "set ready_when")},
	"//iam.googleapis.com/projects/p/roles/r:getIamPolicy":        {pending(`{}`, "set ready_when")},
	"//newapi.googleapis.com/" + regional + "widgets/w": {
		pending(`{"name": "w"}`, "set ready_when"),
		ready(`{"state": "ACTIVE"}`, "ACTIVE"),
		pending(`{"state": "RUNNING"}`, "RUNNING"),
		pending(`{"state": "ACTIVE", "reconciling": true}`, "reconciling"),
		pending(`{"status": "the key is hunter2"}`, "set ready_when"),
		failed(`{"state": "FAILED", "stateMessage": "no quota"}`, "no quota"),
	},
	"//newapi.googleapis.com/" + regional + "clusters/c":   {ready(`{"state": "RUNNING"}`, "RUNNING")},
	"//newapi.googleapis.com/" + regional + "importJobs/j": {pending(`{"state": "ACTIVE"}`, "ACTIVE"), ready(`{"state": "SUCCEEDED"}`, "SUCCEEDED")},
}

func TestBuiltInRules(t *testing.T) {
	for name, responses := range responsesByName {
		t.Run(strings.TrimLeft(name, "/"), func(t *testing.T) {
			target, err := Locate(Address{Name: name}, publicClient)
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range responses {
				var object map[string]any
				if err := json.Unmarshal([]byte(r.body), &object); err != nil {
					t.Fatal(err)
				}
				value, verdict := target.Judge(object)
				waittest.Want(t, verdict, r.state, r.text, "!hunter2")
				if r.state == wait.Ready && value != r.text {
					t.Errorf("%s was decided by %q, want %q", r.body, value, r.text)
				}
			}
		})
	}
}

func TestAKindThatOnlyStopsActingPassesWithAWarningWhileDisabled(t *testing.T) {
	for _, name := range []string{
		"//compute.googleapis.com/projects/p/global/firewalls/f",
		"//logging.googleapis.com/projects/p/sinks/s",
		"//cloudbuild.googleapis.com/projects/p/triggers/t",
	} {
		target, err := Locate(Address{Name: name}, publicClient)
		if err != nil {
			t.Fatal(err)
		}
		for disabled, phrase := range map[bool]string{true: "is disabled", false: "!is disabled"} {
			_, verdict := target.Judge(map[string]any{"disabled": disabled})
			waittest.Want(t, verdict, wait.Ready, phrase)
		}
	}
}

func TestEveryKindInTheTableIsFoundByItsName(t *testing.T) {
	api := ""
	for line := range strings.Lines(table) {
		if header, ok := strings.CutPrefix(line, "["); ok {
			api = strings.TrimSuffix(header, "]\n")
		}
		columns := strings.Split(strings.TrimSpace(line), "\t")
		if len(columns) != 3 || !strings.HasPrefix(columns[2], `{"checks"`) {
			continue
		}
		name := strings.Split(strings.ReplaceAll(columns[0], "*", "id"), "/")
		prefix := strings.Fields(columns[1])[0]
		found, _ := selectKind(api, kindsOf(api, name), Target{Prefix: prefix}.version())
		if encoded, _ := json.Marshal(found.rule); string(encoded) != columns[2] {
			t.Errorf("%s %s/%s: got the rule %s, want %s", api, prefix, columns[0], encoded, columns[2])
		}
	}
}
