apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: bad-node, uid: uid-bad-node}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata: {name: "n", labels: {node.deckhouse.io/group: bad-node}}
spec: {unschedulable: maybe}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: bad-pool, uid: uid-bad-pool}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: bad-pool}}
spec: {replicas: two}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: bad-spec, uid: uid-bad-spec}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: -1, maxPerZone: 5, zones: [a]}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: bad-zones, uid: uid-bad-zones}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5}}
---
apiVersion: v1
kind: Secret
metadata: {name: d8-node-manager-cloud-provider, namespace: kube-system}
data: {zones: Y2FuYXJ5, cloud: Y2FuYXJ5}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: fine, uid: uid-fine}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
