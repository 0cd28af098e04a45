# The test changes the first four.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: web}]}
status: {observedGeneration: 1}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: apps}
status:
  observedGeneration: 1
  artifact: {revision: v1}
  conditions: [{type: Ready, status: "False", observedGeneration: 1}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: site}
status:
  conditions: [{type: Ready, status: "False", observedGeneration: 1}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: old}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f7c9b6-x2x4z
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7c9b6, uid: web, controller: true}]
spec: {containers: [{name: main, image: web}]}
status:
  containerStatuses: [{name: main, image: web, ready: false, state: {waiting: {reason: ContainerCreating}}}]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {sourceRef: {kind: GitRepository, name: apps}}
status:
  observedGeneration: 1
  lastAppliedRevision: v1
  conditions: [{type: Ready, status: "True", observedGeneration: 1}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {nodeSelector: {gpu: "true"}, containers: [{name: main, image: agent}]}
status: {observedGeneration: 1}
---
apiVersion: v1
kind: Node
metadata: {name: node}
status:
  conditions: [{type: Ready, status: "True"}]
