apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {node.deckhouse.io/group: worker}
  annotations:
    node.deckhouse.io/configuration-checksum: x
    update.node.deckhouse.io/waiting-for-approval: ""
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: b
  labels: {node.deckhouse.io/group: worker}
  annotations:
    node.deckhouse.io/configuration-checksum: x
    update.node.deckhouse.io/approved: ""
    update.node.deckhouse.io/disruption-required: ""
    update.node.deckhouse.io/draining: bashible
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: c
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: x, update.node.deckhouse.io/draining: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: d
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: x, update.node.deckhouse.io/drained: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: e
  labels: {node.deckhouse.io/group: worker}
  annotations:
    node.deckhouse.io/configuration-checksum: x
    update.node.deckhouse.io/approved: ""
    update.node.deckhouse.io/disruption-required: ""
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: f
  labels: {node.deckhouse.io/group: worker}
  annotations:
    node.deckhouse.io/configuration-checksum: x
    update.node.deckhouse.io/approved: ""
    update.node.deckhouse.io/disruption-approved: ""
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: g
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: x, update.node.deckhouse.io/approved: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: h, labels: {node.deckhouse.io/group: worker}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: i
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: x}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: j
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: new}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {worker: bmV3}
