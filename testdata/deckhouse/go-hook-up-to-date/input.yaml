apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: unsummed, uid: uid-unsummed}
spec: {nodeType: Static}
---
apiVersion: v1
kind: Node
metadata: {name: u, labels: {node.deckhouse.io/group: unsummed}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: Static}
---
apiVersion: v1
kind: Node
metadata:
  name: w
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: same}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: o
  labels: {node.deckhouse.io/group: other}
  annotations: {node.deckhouse.io/configuration-checksum: same}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {worker: "c2FtZQ==", other: "c2FtZQ=="}
