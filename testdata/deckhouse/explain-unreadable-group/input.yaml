apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: web}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: many}}
---
apiVersion: v1
kind: Node
metadata: {name: web-0, labels: {node.deckhouse.io/group: web}}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: web-1, labels: {node.deckhouse.io/group: web}}
status: {conditions: [{type: Ready, status: "Unknown", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: stray, labels: {node.deckhouse.io/group: wbe}}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
