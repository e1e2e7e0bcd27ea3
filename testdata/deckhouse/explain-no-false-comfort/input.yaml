apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: failing, uid: uid-failing}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: f, labels: {node-group: failing}}
spec: {replicas: 2}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: f}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: failing}}}}
status:
  lastOperation:
    description: "Quota exceeded for cores"
    lastUpdateTime: "2026-12-25T09:00:00Z"
    state: Failed
    type: Create
---
apiVersion: v1
kind: Node
metadata: {name: f1, labels: {node.deckhouse.io/group: failing}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: master, uid: uid-master}
spec: {nodeType: CloudPermanent}
---
apiVersion: v1
kind: Node
metadata: {name: m, labels: {node.deckhouse.io/group: master}}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: static, uid: uid-static}
spec: {nodeType: Static, staticInstances: {count: 1}}
status:
  conditions:
    - {type: Error, status: "True", message: "ssh failed", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: v1
kind: Node
metadata:
  name: s
  labels: {node.deckhouse.io/group: static}
  annotations: {cluster.x-k8s.io/owner-kind: MachineSet}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: zoned, uid: uid-zoned}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a, b]}}
---
apiVersion: v1
kind: Node
metadata: {name: z1, labels: {node.deckhouse.io/group: zoned, topology.kubernetes.io/zone: a}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: z2, labels: {node.deckhouse.io/group: zoned, topology.kubernetes.io/zone: former}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
