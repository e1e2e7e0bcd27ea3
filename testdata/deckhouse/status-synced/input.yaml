apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: a-unobserved, uid: uid-a-unobserved}
spec: {nodeType: Static}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata:
  name: b-spec-is-newer
  uid: uid-b-spec-is-newer
  managedFields: [{time: "2026-12-25T08:01:00Z", fieldsV1: {"f:spec": {}}}]
spec: {nodeType: Static}
status: {deckhouse: {observed: {checkSum: new, lastTimestamp: "2026-12-25T08:00:00Z"}}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata:
  name: c-only-status-is-newer
  uid: uid-c-only-status-is-newer
  managedFields:
    - {time: "2026-12-25T08:00:00Z", fieldsV1: {"f:spec": {}}}
    - {time: "2026-12-25T08:30:00Z", fieldsV1: {"f:status": {}}}
spec: {nodeType: Static}
status: {deckhouse: {observed: {checkSum: new, lastTimestamp: "2026-12-25T08:00:00Z"}}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata:
  name: e-a-label-may-have-changed
  managedFields: [{time: "2026-12-25T08:01:00Z", fieldsV1: {"f:spec": {}, "f:metadata": {"f:labels": {"f:team": {}}}}}]
spec: {nodeType: Static}
status: {deckhouse: {observed: {checkSum: new, lastTimestamp: "2026-12-25T08:00:00Z"}}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata:
  name: f-spec-never-changed
  generation: 1
  managedFields: [{time: "2026-12-25T08:01:00Z", fieldsV1: {"f:spec": {}}}]
spec: {nodeType: Static}
status: {deckhouse: {observed: {checkSum: new, lastTimestamp: "2026-12-25T08:00:00Z"}}}
