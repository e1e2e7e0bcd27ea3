apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 4, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata: {name: ready, labels: {node.deckhouse.io/group: worker}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: young, labels: {node.deckhouse.io/group: worker}, creationTimestamp: "2026-12-25T09:00:39Z"}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: five-minutes
  labels: {node.deckhouse.io/group: worker}
  creationTimestamp: "2026-12-25T09:00:38Z"
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata: {name: cordoned, labels: {node.deckhouse.io/group: worker}}
spec: {unschedulable: true}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: zero, uid: uid-zero}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
