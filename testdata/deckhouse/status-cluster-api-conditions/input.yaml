apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: starting, labels: {node-group: worker}, creationTimestamp: "2026-12-25T08:00:00Z"}
status:
  conditions:
    - {type: InfrastructureReady, status: "False", message: "0 of 2 completed", lastTransitionTime: "2026-12-25T08:30:00Z", severity: Info}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: severe, labels: {node-group: worker}, creationTimestamp: "2026-12-25T08:00:00Z"}
status:
  conditions:
    - {type: InfrastructureReady, status: "False", message: "It broke", lastTransitionTime: "2026-12-25T08:30:00Z", severity: Error}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: known, labels: {node-group: worker}, creationTimestamp: "2026-12-25T08:00:00Z"}
status:
  conditions:
    - {type: InfrastructureReady, status: "False", message: "Quota exceeded for cores", lastTransitionTime: "2026-12-25T08:30:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: leaving
  labels: {node-group: worker}
  creationTimestamp: "2026-12-25T08:00:00Z"
  deletionTimestamp: "2026-12-25T09:00:00Z"
status: {deprecated: {v1beta1: {failureMessage: "Gone wrong"}}}
