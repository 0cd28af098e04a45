package status_test

import "testing"

const (
	widget  = "example.com/v1 Widget"
	isReady = `status: {conditions: [{type: Ready, status: "True"}], `
	atTwo   = "metadata: {generation: 2}, "
	ended   = `completionTime: "2030-01-01T00:00:00Z", `
)

var conventions = table{
	widget: {
		// Summary conditions.
		{only("Synced=True", "Ready=False:Creating"), pending, "Ready is False (Creating)"},
		{only("Ready=True", "Synced=True"), ready, "Ready is True"},
		{only("Ready=Unknown"), pending, "Unknown"},
		{only("Ready=perhaps"), pending, "perhaps"},
		{`status: {conditions: [{type: ready, status: true}]}`, ready, ""},
		{`status: {conditions: [{type: Ready}]}`, pending, "has no status"},
		{`status: {conditions: [{type: Ready, status: "False", message: "two\n  lines"}]}`, pending, ": two lines"},
		{only("WidgetReady=True", "BackupReady=False"), ready, "WidgetReady"},
		{only("Available=True", "DatabaseReady=False"), pending, "DatabaseReady"},
		{only("Complete=True:JobFailed"), pending, "JobFailed"},
		{only("Ready=True:NoErrors"), ready, ""},
		{only("Ready=True:ConflictResolved"), ready, ""},
		{only("Ready=True:RecoveredFromFailure"), ready, ""},
		{only("Ready=True:ConflictNotResolved"), pending, ""},
		{only("Ready=True:FailedToReset"), pending, ""},
		{atTwo + `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, pending, "Ready describes generation 1, the object is at 2"},
		{atTwo + `status: {conditions: [{type: Ready, status: "True", observedGeneration: "2"}]}`, ready, ""},

		// Conditions that overrule the summary, and those that do not.
		{only("Ready=True", "Synced=False"), pending, "Synced"},
		{only("Ready=True", "Degraded=True"), pending, "Degraded"},
		{only("Ready=True", "Reconciling=True"), pending, "Reconciling"},
		{only("Ready=True", "Paused=True"), pending, "Paused"},
		{only("Ready=True", "Backup=False:UploadFailed"), pending, "UploadFailed"},
		{only("Ready=True", "Active=False:ScalerNotActive", "Degraded=False", "Paused=Unknown", "NoErrors=True"), ready, ""},
		{`status: {conditions: [{type: Ready, status: "True"}, {type: Cache, status: "False", reason: Failed, severity: Info}]}`, ready, ""},
		{only("Available=True", "Progressing=True:ReplicaSetUpdated"), pending, "Progressing"},
		{only("Available=True", "Progressing=True:NewReplicaSetAvailable"), ready, ""},
		{only("Available=True", "Progressing=False:AsExpected"), ready, ""},

		// No summary.
		{only("RemoteSynced=True"), ready, ""},
		{only("Configured=True", "Deployed=False"), pending, "Deployed"},
		{only("Launched=True", "Registered=True"), pending, "set conditions or ready_when"},
		{only("NotReady=True"), pending, "NotReady is True"},
		{only("UpgradeAvailable=True"), pending, "nothing in its status"},
		{only("Failed=False"), pending, "nothing in its status"},
		{only("Running=True:Running"), pending, ""},
		{only("Running=True:Successful"), ready, ""},
		{atTwo + `status: {conditions: [{type: Valid, status: "True", observedGeneration: 1}]}`, pending, "generation 1"},

		// Current and wanted values.
		{`status: {replicas: 3, readyReplicas: 3, currentRevision: a, updateRevision: b}`, pending, "currentRevision is a, and updateRevision is b"},
		{`status: {replicas: 3, readyReplicas: 3, currentRevision: b, updateRevision: b}`, ready, ""},
		{`spec: {updateStrategy: {partition: 1}}, status: {replicas: 3, readyReplicas: 3, currentRevision: a, updateRevision: b}`, ready, ""},
		{`spec: {updateStrategy: {type: OnDelete}}, status: {replicas: 3, readyReplicas: 3, currentRevision: a, updateRevision: b}`, ready, ""},
		{`status: {state: ready, currentVersion: "1", targetVersion: "2"}`, pending, "targetVersion is 2"},
		{isReady + `version: "1.20", desiredVersion: "1.2"}`, pending, "desiredVersion"},
		{isReady + `currentReplicas: 3, desiredReplicas: 2}`, pending, "desiredReplicas"},
		{isReady + `installedVersion: v8.0.32, desiredVersion: "8.0"}`, ready, ""},
		{isReady + `currentVersion: "1", targetVersion: "", updateVersion: "2"}`, ready, ""},
		{isReady + `currentUtilization: 10, targetUtilization: 80}`, ready, ""},

		// Histories.
		{only("Ready=True", "Ready=False"), pending, ""},
		{`status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2"}, {type: Ready, status: "False", lastTransitionTime: "1"}]}`, ready, ""},
		{`status: {conditions: [{type: Creating, status: "True", lastTransitionTime: "1"}, {type: Ready, status: "True", lastTransitionTime: "2"}]}`, ready, ""},
		{`status: {conditions: [{type: Degraded, status: "True", lastTransitionTime: "1"}, {type: Ready, status: "True", lastTransitionTime: "2"}]}`, pending, ""},

		// Only what will not be retried fails.
		{only("Ready=False", "Stalled=True:InvalidURL"), failed, "InvalidURL"},
		{atTwo + `status: {conditions: [{type: Stalled, status: "True", observedGeneration: 1}]}`, pending, ""},
		{only("Available=True", "Progressing=False:ProgressDeadlineExceeded"), failed, "ProgressDeadlineExceeded"},
		{only("Failed=True"), pending, "Failed"},
		{`status: {phase: Failed, message: no quota}`, pending, "phase is Failed: no quota"},
		{`status: {` + ended + `phase: Failed}`, failed, ""},
		{`status: {` + ended + with("Failed=True") + `}`, failed, ""},
		{`status: {` + ended + with("Succeeded=False") + `}`, failed, ""},

		// States in words.
		{`status: {phase: Running}`, ready, "phase is Running"},
		{`status: {state: HEALTH_OK}`, ready, ""},
		{`status: {phase: Cluster in healthy state}`, ready, ""},
		{`status: {provisioningState: ProvisioningSucceeded}`, ready, ""},
		{`status: {health: {status: Healthy}, sync: {status: OutOfSync}}`, pending, "OutOfSync"},
		{`status: {state: NOTREADY}`, pending, ""},
		{`status: {state: Unhealthy}`, pending, ""},
		{`status: {state: Not Ready}`, pending, ""},
		{`status: {phase: Waiting for the instances to become active}`, pending, ""},
		{`status: {phase: PartiallyReady}`, pending, ""},
		{`status: {phase: ReadyToInstall}`, pending, ""},
		{`status: {phase: Novel, dnsStatus: Ready}`, pending, "Novel, which the built-in rules do not know"},
		{isReady + `phase: Novel, tlsState: Disabled, lastBackupStatus: Failed}`, ready, ""},
		{isReady + `phase: Resizing}`, pending, "Resizing"},
		{isReady + `phase: Suspended}`, pending, "Suspended"},
		{`status: {phase: Bound, lastOperation: {state: Processing}}`, pending, "last operation"},

		// Flags, errors and counts.
		{`status: {readyToUse: true}`, ready, ""},
		{`status: {ready: "false", phase: Active}`, pending, "ready is false"},
		{`status: {phase: Active, error: {message: denied}}`, pending, "denied"},
		{`status: {replicas: 2, readyReplicas: 2}`, ready, "2 of 2"},
		{`status: {replicas: 0, readyReplicas: 0}`, pending, "nothing in its status"},
		{`spec: {replicas: 3}, status: {replicas: 2, readyReplicas: 2}`, pending, "2 of 3"},
		{`status: {replicas: 2, updatedReplicas: 2}`, pending, "readyReplicas is 0 of 2"},
		{`status: {phase: Running, replicas: 2, updatedReplicas: 2}`, pending, "readyReplicas is 0 of 2"},
		{`status: {phase: Running, replicas: 2}`, ready, ""},
		{isReady + `replicas: 2}`, ready, ""},
		{`status: {sets: [{replicas: 1}], ` + with("ProxyAvailable=True") + `}`, pending, "sets[0].readyReplicas is 0 of 1"},
		{`status: {valid: true}`, ready, "valid is true"},
		{`status: {created: true, applied: false}`, pending, "applied is false"},
		{isReady + `enforced: false}`, ready, ""},
		{isReady + `replicas: 2, updatedReplicas: 1}`, pending, "updatedReplicas is 1 of 2"},
		{isReady + `unavailableReplicas: 1}`, pending, "unavailableReplicas"},
		{isReady + `tasksReady: 0/1}`, pending, "0 of 1"},
		{atTwo + `status: {observedGeneration: 2}`, pending, "nothing in its status"},

		// Other names for the generation.
		{atTwo + isReady + `lastReconciledGeneration: 1}`, pending, "generation 1"},
		{atTwo + isReady + `observed_generation: 1}`, pending, "generation 1"},
		{atTwo + isReady + `lastObservedGeneration: 2, lastAppliedGeneration: 1}`, pending, "generation 1"},
		{atTwo + isReady + `processedGeneration: 2, keyGeneration: 1, workloadObservedGeneration: 1}`, ready, ""},
		{atTwo + `status: {conditions: [{type: Available, status: "True"}, {type: Reconciled, status: "True", observedGeneration: 1}]}`, pending, "Reconciled describes generation 1"},

		// Parts.
		{`status: {nodes: [{state: Applied}, {state: Applied}]}`, ready, "nodes[0].state is Applied"},
		{`status: {components: {api: {phase: Running}, db: {ready: true}}}`, ready, ""},
		{`status: {nodes: [{state: Applied}, {state: Novel}]}`, pending, "nothing in its status"},
		{`status: {nodes: [{state: Applied}, {state: ""}]}`, pending, "nothing in its status"},
		{`status: {nodes: [{state: Applied}], ` + with("Launched=True") + `}`, pending, "nothing in its status"},
		{isReady + `zones: [{phase: Ready}, {phase: Pending}]}`, pending, "zones[1].phase is Pending"},
		{isReady + `history: [{phase: Failed}], zones: [{phase: Stopped}]}`, ready, ""},
		{`status: {racks: {a: {members: 3, readyMembers: 3}, b: {members: 3, readyMembers: 1}}}`, pending, "racks.b.readyMembers is 1 of 3"},
		{`status: {phase: Active, members: [{ready: false}]}`, pending, "members[0].ready"},
		{`status: {` + ended + `phase: Succeeded, attempts: [{phase: Failed}]}`, ready, ""},
		{`status: {routers: [{` + with("Admitted=True") + `}]}`, ready, "routers[0]: Admitted"},
		{`status: {routers: [{` + with("Admitted=True") + `}, {` + with("Admitted=False") + `}]}`, pending, "routers[1]: Admitted"},

		// Frameworks, by their shape.
		{`spec: {forProvider: {}}, ` + only("Synced=True"), pending, "Ready is not reported"},
		{`spec: {forProvider: {}}, ` + only("Ready=True", "Synced=False:ReconcileError"), pending, "ReconcileError"},
		{`spec: {forProvider: {}}, ` + only("Ready=True", "Synced=True", "UpToDate=False:UpdateRequested"), pending, "UpdateRequested"},
		{`spec: {forProvider: {}}, ` + only("Ready=True", "Synced=True", "UpToDate=False:UpdateRestricted"), ready, ""},
		{isReady + `parents: [{name: a}], ancestors: [b]}`, ready, ""},
		{isReady + `atProvider: {state: Failed}}`, ready, ""},
		{`status: {ancestors: [{ancestorRef: {name: g}, ` + with("Accepted=False:Conflicted") + `}]}`, pending, "Gateway g: Accepted is False"},

		// Shapes that no one expects.
		{`status: Ready`, pending, ""},
		{`status: {conditions: {Ready: "True"}, phase: 1, ready: [true]}`, pending, ""},
		{`status: {conditions: [null, 1, {type: 2, status: {}}]}`, pending, ""},
	},
	"example.com/v1 PipelineRun":     {{`status: {phase: Running}`, pending, "Running"}, {`status: {phase: Completed}`, ready, ""}, {`status: {created: true}`, pending, ""}},
	"example.com/v1 ScheduledBackup": {{`status: {phase: Enabled}`, ready, ""}},
}

func TestConventions(t *testing.T) { conventions.run(t) }
