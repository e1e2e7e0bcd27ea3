apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: counted, uid: uid-counted}
spec: {nodeType: Static, staticInstances: {count: 2}}
---
apiVersion: v1
kind: Node
metadata:
  name: made
  labels: {node.deckhouse.io/group: counted}
  annotations: {cluster.x-k8s.io/owner-kind: MachineSet}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: by-hand, labels: {node.deckhouse.io/group: counted}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: empty, uid: uid-empty}
spec: {nodeType: Static}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: plain, uid: uid-plain}
spec: {nodeType: Static}
---
apiVersion: v1
kind: Node
metadata: {name: up, labels: {node.deckhouse.io/group: plain}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: down, labels: {node.deckhouse.io/group: plain}}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
