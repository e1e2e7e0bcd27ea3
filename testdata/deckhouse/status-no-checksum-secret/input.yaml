apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: empty, uid: uid-empty}
spec: {nodeType: Static}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: Static}
---
apiVersion: v1
kind: Node
metadata: {name: a, labels: {node.deckhouse.io/group: worker}}
status: {conditions: [{type: Ready, status: "True"}]}
