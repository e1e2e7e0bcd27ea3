apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: changed, uid: uid-changed}
spec: {nodeType: Static}
status:
  deckhouse:
    observed: {checkSum: new, lastTimestamp: "2026-12-25T08:00:00Z"}
    processed: {checkSum: old, lastTimestamp: "2026-12-25T07:00:00Z"}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: same, uid: uid-same}
spec: {nodeType: Static}
status:
  deckhouse:
    observed: {checkSum: new, lastTimestamp: "2026-12-25T08:00:00Z"}
    processed: {checkSum: new, lastTimestamp: "2026-12-25T07:00:00Z"}
