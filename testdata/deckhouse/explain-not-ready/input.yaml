apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 5, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata: {name: cordoned, labels: {node.deckhouse.io/group: worker}}
spec: {unschedulable: true}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: down, labels: {node.deckhouse.io/group: worker}}
status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: "2026-12-25T08:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: new, labels: {node.deckhouse.io/group: worker}, creationTimestamp: "2026-12-25T09:04:00Z"}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata: {name: up, labels: {node.deckhouse.io/group: worker}}
status: {conditions: [{type: Ready, status: "True"}]}
