apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: absent, uid: uid-absent}
spec: {nodeType: Static}
status:
  nodes: 0
  upToDate: 0
  conditionSummary: {ready: "True", statusMessage: ""}
  deckhouse: {synced: "False"}
  standby: 1
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: Updating, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: WaitingForDisruptiveApproval, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: Error, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: settled, uid: uid-settled}
spec: {nodeType: Static}
status:
  nodes: 0
  ready: 0
  upToDate: 0
  conditionSummary: {ready: "True", statusMessage: ""}
  deckhouse: {synced: "False"}
  standby: 1
  conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: Updating, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: WaitingForDisruptiveApproval, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: Error, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}
