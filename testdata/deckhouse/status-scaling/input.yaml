apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: few, uid: uid-few}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: many, uid: uid-many}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: m}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: many}}}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: steady, uid: uid-steady}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata: {name: s, labels: {node.deckhouse.io/group: steady}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: tainted, uid: uid-tainted}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata: {name: t, labels: {node.deckhouse.io/group: tainted}}
spec: {taints: [{key: ToBeDeletedByClusterAutoscaler}]}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
