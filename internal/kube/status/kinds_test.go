package status_test

import (
	"testing"

	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait/waittest"
)

const (
	two  = "spec: {replicas: 2}, "
	seen = "status: {observedGeneration: 1, "
)

var kubernetesKinds = table{
	"apps/v1 Deployment": {
		{`spec: {replicas: 0}, status: {}`, pending, "has not seen it"},
		{`spec: {replicas: 0}, ` + seen + `}`, ready, "0 of 0"},
		{seen + `}`, pending, "0 of 1 replicas are updated"},
		{two + seen + `replicas: 3, updatedReplicas: 2, availableReplicas: 3}`, pending, "1 of 3 replicas are old"},
		{two + seen + `replicas: 2, updatedReplicas: 2, availableReplicas: 1}`, pending, "1 of 2 updated replicas are available"},
		{two + seen + `replicas: 2, updatedReplicas: 2, availableReplicas: 2}`, ready, "2 of 2"},
		{`spec: {paused: true}, ` + seen + `}`, pending, "paused"},
		{seen + with("ReplicaFailure=True:FailedCreate") + `}`, pending, "FailedCreate"},
		{seen + with("Available=True", "Progressing=False:ProgressDeadlineExceeded") + `}`, failed, "ProgressDeadlineExceeded"},
	},
	"apps/v1 ReplicaSet": {
		{`spec: {replicas: 0}, status: {replicas: 0}`, pending, "has not seen it"},
		{two + seen + `replicas: 2, availableReplicas: 1}`, pending, "1 of 2"},
		{two + seen + `replicas: 3, availableReplicas: 3}`, pending, "scaling down"},
		{two + seen + `replicas: 2, availableReplicas: 2}`, ready, ""},
	},
	"apps/v1 StatefulSet": {
		{`spec: {replicas: 0}, status: {replicas: 0}`, pending, "has not seen it"},
		{two + seen + `readyReplicas: 1}`, pending, "1 of 2 replicas are ready"},
		{two + seen + `readyReplicas: 3, replicas: 3}`, pending, "scaling down"},
		{two + seen + `readyReplicas: 2, currentRevision: a, updateRevision: b}`, pending, "revision b"},
		{two + seen + `readyReplicas: 2, currentRevision: b, updateRevision: b}`, ready, ""},
		{`spec: {minReadySeconds: 5}, ` + seen + `readyReplicas: 1}`, pending, "0 of 1 replicas are available"},
		{`spec: {updateStrategy: {type: OnDelete}}, ` + seen + `readyReplicas: 1, updateRevision: b}`, ready, ""},
		{`spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}}, ` + seen + `readyReplicas: 3, updatedReplicas: 1}`, pending, "1 of 2 replicas are updated"},
		{`spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}}, ` + seen + `readyReplicas: 3, updatedReplicas: 2, updateRevision: b}`, ready, ""},
	},
	"apps/v1 DaemonSet": {
		{`status: {desiredNumberScheduled: 0}`, pending, "has not seen it"},
		{seen + `desiredNumberScheduled: 0}`, ready, "no node"},
		{seen + `desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}`, pending, "1 of 2 Pods are updated"},
		{seen + `desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}`, pending, "1 of 2 Pods are available"},
		{`spec: {updateStrategy: {type: OnDelete}}, ` + seen + `desiredNumberScheduled: 2, numberAvailable: 2}`, ready, ""},
	},
	"batch/v1 Job": {
		{`status: {active: 1, failed: 2}`, pending, "1 active, 0 succeeded, 2 failed"},
		{`spec: {suspend: true}`, ready, "suspended"},
		{`spec: {suspend: true}, ` + only("Failed=True"), failed, ""},
		{`spec: {suspend: false}, ` + only("Suspended=True"), pending, "not complete"},
		{`metadata: {labels: {kueue.x-k8s.io/queue-name: a}}, spec: {suspend: true}`, pending, "queue"},
		{`metadata: {ownerReferences: [{kind: JobSet, controller: true}]}, spec: {suspend: true}`, pending, "owner"},
		{`spec: {suspend: true, managedBy: example.com/dispatcher}`, pending, "queue"},
		{only("SuccessCriteriaMet=True"), pending, ""},
		{only("Complete=True"), ready, ""},
		{only("Failed=False"), pending, ""},
		{only("Failed=True:BackoffLimitExceeded"), failed, "BackoffLimitExceeded"},
		{only("FailureTarget=True:DeadlineExceeded"), failed, "DeadlineExceeded"},
	},
	"batch/v1 CronJob": {{``, ready, "scheduled"}, {`spec: {suspend: true}`, ready, "suspended"}},
	"v1 Pod": {
		{``, pending, "no phase"},
		{`status: {phase: Pending, ` + with("PodScheduled=False:Unschedulable") + `}`, pending, "not scheduled (Unschedulable)"},
		{`status: {phase: Pending, containerStatuses: [{name: a, state: {waiting: {reason: ImagePullBackOff}}}]}`, pending, "a is waiting, ImagePullBackOff"},
		{`status: {phase: Running, ` + with("Ready=False:ReadinessGatesNotReady") + `}`, pending, "ReadinessGatesNotReady"},
		{`status: {phase: Running, ` + with("Ready=True") + `}`, ready, ""},
		{`status: {phase: Unknown, ` + with("Ready=True") + `}`, pending, "Unknown"},
		{`status: {phase: Succeeded}`, ready, ""},
		{`status: {phase: Failed, initContainerStatuses: [{name: a, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}`, failed, "code 137 (OOMKilled)"},
	},
	"v1 Service": {
		{`spec: {type: ClusterIP}`, ready, "exists"},
		{`spec: {type: LoadBalancer}`, pending, "no address"},
		{`spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{}]}}`, pending, "no address"},
		{`spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: a.example}]}}`, ready, "a.example"},
	},
	"networking.k8s.io/v1 Ingress": {{``, pending, "no address"}, {`status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`, ready, "192.0.2.1"}},
	"discovery.k8s.io/v1 EndpointSlice": {
		{`endpoints: null`, pending, "0 endpoints"},
		{`endpoints: [{conditions: {ready: false}}]`, pending, "1 endpoints"},
		{`endpoints: [{conditions: {ready: false}}, {conditions: {}}]`, ready, ""},
	},
	"v1 Endpoints": {{`subsets: [{notReadyAddresses: [{}]}]`, pending, ""}, {`subsets: [{addresses: [{}]}]`, ready, ""}},
	"v1 Node":      {{only("Ready=Unknown"), pending, "Unknown"}, {only("MemoryPressure=False", "Ready=True"), ready, ""}},
	"v1 Namespace": {{``, pending, "no phase"}, {`status: {phase: Terminating}`, pending, "Terminating"}, {`status: {phase: Active}`, ready, ""}},
	"v1 PersistentVolumeClaim": {
		{`status: {phase: Pending}`, pending, "not bound"}, {`status: {phase: Bound}`, ready, ""}, {`status: {phase: Lost}`, failed, "Lost"},
	},
	"v1 PersistentVolume": {
		{`status: {phase: Available}`, ready, ""}, {`status: {phase: Bound}`, ready, ""},
		{`status: {phase: Released}`, pending, "Released"}, {`status: {phase: Failed}`, failed, ""},
	},
	"storage.k8s.io/v1 VolumeAttachment": {{`status: {attachError: {message: busy}}`, pending, "busy"}, {`status: {attached: true}`, ready, ""}},
	"autoscaling/v2 HorizontalPodAutoscaler": {
		{``, pending, "AbleToScale is not reported"},
		{only("AbleToScale=True", "ScalingActive=False:FailedGetResourceMetric"), pending, "FailedGetResourceMetric"},
		{only("AbleToScale=True", "ScalingActive=False:ScalingDisabled"), ready, ""},
		{only("AbleToScale=True", "ScalingActive=True", "ScalingLimited=True"), ready, ""},
	},
	"autoscaling/v1 HorizontalPodAutoscaler": {
		{`metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type": "AbleToScale", "status": "True"}]'}}`, ready, ""},
	},
	"policy/v1 PodDisruptionBudget": {
		{`status: {currentHealthy: 0, desiredHealthy: 0}`, pending, "has not seen it"},
		{seen + `currentHealthy: 0, desiredHealthy: 1, expectedPods: 0}`, ready, "no Pods"},
		{seen + `currentHealthy: 0, desiredHealthy: 1, expectedPods: 1}`, pending, "needs 1"},
		{seen + `currentHealthy: 1, desiredHealthy: 2}`, pending, "needs 2"},
		{seen + with("DisruptionAllowed=False:SyncFailed") + `}`, pending, "SyncFailed"},
		{seen + `currentHealthy: 1, desiredHealthy: 1, ` + with("DisruptionAllowed=False:InsufficientPods") + `}`, ready, ""},
	},
	"apiextensions.k8s.io/v1 CustomResourceDefinition": {
		{only("NamesAccepted=True"), pending, "Established"},
		{only("NamesAccepted=False:PluralConflict", "Established=True"), pending, "PluralConflict"},
		{only("NonStructuralSchema=True", "Established=True"), pending, "NonStructuralSchema"},
		{only("NamesAccepted=True", "Established=True"), ready, ""},
	},
	"apiregistration.k8s.io/v1 APIService": {{only("Available=False:MissingEndpoints"), pending, "MissingEndpoints"}, {only("Available=True"), ready, ""}},
	"certificates.k8s.io/v1 CertificateSigningRequest": {
		{``, pending, "not approved"}, {only("Approved=True"), pending, "not issued"},
		{only("Denied=True"), failed, "Denied"}, {`status: {certificate: YQ==}`, ready, ""},
	},
	"v1 ResourceQuota": {{`spec: {hard: {pods: "1"}}`, pending, "usage"}, {`spec: {hard: {pods: "1"}}, status: {used: {pods: "0"}}`, ready, ""}},
	"v1 Secret": {
		{`type: Opaque`, ready, "exists"},
		{`type: kubernetes.io/service-account-token`, pending, "token"},
		{`type: kubernetes.io/service-account-token, data: {token: YQ==}`, ready, "exists"},
	},
	"flowcontrol.apiserver.k8s.io/v1 FlowSchema":      {{only("Dangling=True"), pending, "Dangling"}, {only("Dangling=False"), ready, ""}},
	"rbac.authorization.k8s.io/v1 ClusterRoleBinding": {{``, ready, "exists"}},
	// A custom kind is not taken for the built-in one whose name it has.
	"serving.example.com/v1 Service": {{``, pending, "no status"}},
}

func TestKubernetesKinds(t *testing.T) { kubernetesKinds.run(t) }

func TestASuspendedJobWarnsAndHasNotEnded(t *testing.T) {
	job := object(t, "batch/v1 Job", named+`spec: {suspend: true}`)
	waittest.Want(t, status.Judge(job, status.SchemaUnknown), ready, "Job shop/app is suspended, so the gate did not wait")
	if status.JobEnded(job) {
		t.Error("it counts as ended")
	}
}
