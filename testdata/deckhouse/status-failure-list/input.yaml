apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: one, labels: {node-group: worker}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: late, lastOperation: {description: c, lastUpdateTime: "2026-12-25T09:03:00Z", state: Failed, type: Create}}
    - {}
    - {name: b, lastOperation: {description: b, lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}, providerID: "aws:///i-1", ownerRef: one-abc}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: two, labels: {node-group: worker}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: a, lastOperation: {description: a, lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
    - {name: bare}
