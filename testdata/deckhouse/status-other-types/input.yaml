apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudPermanent}
status:
  desired: 1
  min: 1
  max: 5
  instances: 1
  lastMachineFailures: []
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: Scaling, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}
