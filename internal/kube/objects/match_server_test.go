//go:build acceptance

package objects_test

import (
	"fmt"
	"testing"

	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/wait"
)

// chartLike has many fields that the API server drops, defaults or normalizes.
const chartLike = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: null, labels: {blank: ""}, annotations: {}}
spec:
  replicas: 0
  paused: false
  minReadySeconds: 0
  strategy: {}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: null}
    spec:
      hostNetwork: false
      hostPID: false
      automountServiceAccountToken: false
      priorityClassName: ""
      dnsPolicy: ""
      nodeSelector: {}
      affinity: {}
      tolerations: []
      imagePullSecrets: []
      securityContext: {runAsUser: 0}
      containers:
      - name: web
        image: web:1
        imagePullPolicy: ""
        args: []
        env:
        - {name: BLANK, value: ""}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 0.001}}}
        ports: [{containerPort: 53, protocol: UDP, hostPort: 0}, {containerPort: 53}]
        resources: {limits: {cpu: 1, memory: 1024Mi}, requests: {cpu: 0.25, memory: 1.5e8}}
        readinessProbe: {httpGet: {port: 53, path: ""}, initialDelaySeconds: 0, timeoutSeconds: 0}
        volumeMounts: [{name: tmp, mountPath: /tmp, readOnly: false, subPath: ""}]
      volumes:
      - {name: tmp, emptyDir: {sizeLimit: 0.5Gi, medium: ""}}
      - {name: key, secret: {secretName: key, defaultMode: 0440, optional: false}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: NodePort
  clusterIP: ""
  externalIPs: []
  publishNotReadyAddresses: false
  ports: [{name: a, port: 80, targetPort: 0, nodePort: 0}, {name: b, port: 81, targetPort: http, nodePort: null}]
---
apiVersion: v1
kind: Secret
metadata: {name: key}
type: ""
data: {a: YQ==, blank: ""}
stringData: {b: "two\nlines"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 2048Mi}}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec: {hard: {pods: 1000, requests.cpu: 0.5}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: web}
roleRef: {apiGroup: "", kind: Role, name: web}
subjects: [{kind: ServiceAccount, name: web, apiGroup: ""}, {kind: User, name: web, apiGroup: ""}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {}, egress: [], ingress: [{}, {from: [{namespaceSelector: {}}], ports: [{port: 80}]}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  maxReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 1000}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {backoffLimit: 0, suspend: false, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "0 0 1 1 *"
  concurrencyPolicy: ""
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: a
            image: a
            terminationMessagePolicy: ""
            resources: {requests: {cpu: 0.0625}}
            env: [{name: POD, valueFrom: {fieldRef: {apiVersion: "", fieldPath: metadata.name}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  podManagementPolicy: ""
  updateStrategy: {type: ""}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: "", whenScaled: ""}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {restartPolicy: "", containers: [{name: a, image: a}]}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.1Gi}}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec: {limits: [{type: Container, min: {cpu: 0.0001}}]}
`

func TestAManifestMatchesWhatTheServerStoresOfIt(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	objects, err := manifest.Read(chartLike)
	if err != nil {
		t.Fatal(err)
	}
	for i, ref := range c.Apply(chartLike) {
		if got := manifest.AllFields.Match(objects[i].Content, c.Get(ref).Object, nil); got.State != wait.Ready {
			t.Errorf("%s: %s", ref.Kind, got.Reason)
		}
	}
}

// The server fills in a status of zeros, which must not be mistaken for a controller's report.
func TestNothingIsReadyBeforeItsControllerHasSeenIt(t *testing.T) {
	t.Parallel()
	c := controlplane.Shared(t)
	const pods = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}`
	for _, object := range [][3]string{
		{"apps/v1", "Deployment", "replicas: 0, " + pods},
		{"apps/v1", "StatefulSet", "replicas: 0, " + pods},
		{"apps/v1", "ReplicaSet", "replicas: 0, " + pods},
		{"apps/v1", "DaemonSet", pods},
		{"policy/v1", "PodDisruptionBudget", "minAvailable: 1"},
		{"autoscaling/v2", "HorizontalPodAutoscaler", "maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}"},
		{"v1", "Service", "type: LoadBalancer, ports: [{port: 80}]"},
	} {
		ref := c.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, spec: {%s}}", object[0], object[1], object[2]))[0]
		if got := status.Judge(c.Get(ref).Object, status.SchemaUnknown); got.State != wait.Pending {
			t.Errorf("%s is %s: %s", ref.Kind, got.State, got.Reason)
		}
	}
}
