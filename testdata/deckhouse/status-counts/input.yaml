apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a, b]}}
---
apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: new}
spec: {unschedulable: true}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: b
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: old}
status: {conditions: [{type: Ready, status: Unknown}]}
---
apiVersion: v1
kind: Node
metadata: {name: stranger}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: worker}}
spec: {replicas: 3}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: elsewhere, labels: {node-group: worker}, namespace: default}
spec: {replicas: 9}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: a}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: worker}}}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: b, deletionTimestamp: "2026-12-25T09:00:00Z"}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: worker}}}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: c, labels: {node-group: worker}, creationTimestamp: "2026-12-25T08:00:00Z"}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: elsewhere, namespace: default}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: worker}}}}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {worker: bmV3}
