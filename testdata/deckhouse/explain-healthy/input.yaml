apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: master, uid: uid-master}
spec: {nodeType: CloudPermanent}
---
apiVersion: v1
kind: Node
metadata:
  name: m
  labels: {node.deckhouse.io/group: master}
  annotations: {node.deckhouse.io/configuration-checksum: new}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: worker}}
spec: {replicas: 1}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: w}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: worker}}}}
status: {node: w}
---
apiVersion: v1
kind: Node
metadata:
  name: w
  labels: {node.deckhouse.io/group: worker}
  annotations: {node.deckhouse.io/configuration-checksum: new}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {master: bmV3, worker: bmV3}
