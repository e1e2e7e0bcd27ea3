apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 5, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata:
  name: d
  labels: {node.deckhouse.io/group: worker}
  annotations: {update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: c
  labels: {node.deckhouse.io/group: worker}
  annotations: {update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: b
  labels: {node.deckhouse.io/group: worker}
  annotations: {update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {node.deckhouse.io/group: worker}
  annotations: {update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
