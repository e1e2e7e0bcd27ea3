apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
status:
  conditions:
    - {type: Error, status: "True", message: "Quota exceeded for cores", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: worker}}
spec: {replicas: 1}
status: {conditions: [{type: Frozen, status: "True", message: "The number of machines is above the limit"}]}
