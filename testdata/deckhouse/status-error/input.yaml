apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: both, uid: uid-both}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status: {error: "Wrong classReference: no such class"}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: both, labels: {node-group: both}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: m, lastOperation: {description: "Quota exceeded for cores ", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: changed, uid: uid-changed}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status:
  conditions: [{type: Error, status: "True", message: older, lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: changed, labels: {node-group: changed}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: m, lastOperation: {description: "Quota exceeded for cores", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: same, uid: uid-same}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status:
  conditions:
    - {type: Error, status: "True", message: "Quota exceeded for cores", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: same, labels: {node-group: same}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: m, lastOperation: {description: "Quota exceeded for cores", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
