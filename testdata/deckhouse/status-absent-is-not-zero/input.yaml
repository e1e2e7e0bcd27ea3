apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: had-failures, uid: uid-had-failures}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status:
  lastMachineFailures:
    - {name: m, lastOperation: {description: "Quota exceeded for cores", lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: had-machines, uid: uid-had-machines}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status: {instances: 2}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: had-nodes, uid: uid-had-nodes}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status: {nodes: 2}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: had-replicas, uid: uid-had-replicas}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status: {desired: 3, min: 1}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: had-zones, uid: uid-had-zones}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5}}
status: {max: 5}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: new, uid: uid-new}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
