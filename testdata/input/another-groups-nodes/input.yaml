apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: edge, uid: u}
spec: {nodeType: Static}
status: {nodes: 2}
---
apiVersion: v1
kind: Node
metadata: {name: web-0, labels: {node.deckhouse.io/group: web}}
status: {conditions: [{type: Ready, status: "True"}]}
