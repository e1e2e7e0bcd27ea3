apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: fresh, uid: uid-fresh}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: fresh, labels: {node-group: fresh}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: m, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
    - {name: empty, lastOperation: {description: "", lastUpdateTime: "2026-12-25T09:01:00Z", state: Failed, type: Create}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: stored, uid: uid-stored}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status:
  conditions:
    - {type: Error, status: "True", message: "Quota exceeded for cores", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: stored, labels: {node-group: stored}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: m, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
