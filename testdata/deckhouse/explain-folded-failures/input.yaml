apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: worker}}
spec: {replicas: 0}
status:
  failedMachines:
    - {name: a, lastOperation: {description: "Quota exceeded for cores (request 1a)", lastUpdateTime: "2026-12-25T08:00:00Z", state: Failed, type: Create}}
    - {name: b, lastOperation: {description: "Quota exceeded for cores (request 2b)", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
    - {name: c, lastOperation: {description: "\u001b[2Jodd\nnews", lastUpdateTime: "2026-12-25T07:00:00Z", state: Failed, type: Create}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata: {name: b}
spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: worker}}}}
