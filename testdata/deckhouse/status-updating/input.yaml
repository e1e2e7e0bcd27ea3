apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata:
  name: approved
  labels: {node.deckhouse.io/group: worker}
  annotations:
    update.node.deckhouse.io/disruption-required: ""
    update.node.deckhouse.io/disruption-approved: ""
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: required
  labels: {node.deckhouse.io/group: worker}
  annotations: {update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: other
  labels: {node.deckhouse.io/group: worker}
  annotations: {update.node.deckhouse.io/anything: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: idle, labels: {node.deckhouse.io/group: worker}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
