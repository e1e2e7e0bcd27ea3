apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: u}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 4, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata: {name: worker-0, labels: {node.deckhouse.io/group: worker}, creationTimestamp: "2026-12-25T09:11:00Z"}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: worker-a, labels: {node-group: worker}}
status:
  failedMachines:
    - {name: m1, lastOperation: {description: today, lastUpdateTime: "2026-12-25T09:00:00Z"}}
    - {name: m2, lastOperation: {description: tomorrow, lastUpdateTime: "2026-12-26T09:00:00Z"}}
