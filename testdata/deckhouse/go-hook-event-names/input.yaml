apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: worker}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: first, lastOperation: {description: "first: Quota exceeded for cores (request a1)", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
