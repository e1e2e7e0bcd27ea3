apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 2, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: worker}}
spec: {replicas: 2}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: slow, creationTimestamp: "2026-12-25T08:30:00Z"}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: worker}}}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: old, deletionTimestamp: "2026-12-25T08:40:00Z"}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: worker}}}}
status:
  node: old
  lastOperation:
    description: "Drain failed: it would violate the pod's disruption budget"
    lastUpdateTime: "2026-12-25T09:00:00Z"
    state: Failed
    type: Delete
---
apiVersion: v1
kind: Node
metadata: {name: old, labels: {node.deckhouse.io/group: worker}}
spec: {taints: [{key: ToBeDeletedByClusterAutoscaler}]}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: lost, labels: {node.deckhouse.io/group: gone}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: lost, labels: {node-group: gone}}
spec: {replicas: 1}
