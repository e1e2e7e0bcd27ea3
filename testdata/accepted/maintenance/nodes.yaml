kind: Node
metadata:
  name: db-0
  labels: {eks.amazonaws.com/nodegroup: db}
  annotations: {nodegroup-status/maintenance-until: 2026-12-25T12:00:00Z, nodegroup-status/maintenance-reason: disk swap}
status:
  conditions:
  - {type: Ready, status: Unknown, lastTransitionTime: 2026-12-25T08:45:00Z, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
---
kind: Node
metadata:
  name: db-1
  labels: {eks.amazonaws.com/nodegroup: db}
status:
  conditions:
  - {type: Ready, status: 'True'}
---
kind: Node
metadata:
  name: disk-0
  labels: {eks.amazonaws.com/nodegroup: disk}
  annotations: {nodegroup-status/maintenance-until: 2026-12-30, nodegroup-status/maintenance-reason: 'cleaning up, token=canary'}
status:
  conditions:
  - {type: Ready, status: 'True'}
  - {type: DiskPressure, status: 'True', message: kubelet has disk pressure}
---
kind: Node
metadata:
  name: both-0
  labels: {eks.amazonaws.com/nodegroup: both}
  annotations: {nodegroup-status/maintenance-until: 2026-12-25T12:00:00Z, nodegroup-status/maintenance-reason: disk swap}
status:
  conditions:
  - {type: Ready, status: Unknown, lastTransitionTime: 2026-12-25T08:45:00Z, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
---
kind: Node
metadata:
  name: both-1
  labels: {eks.amazonaws.com/nodegroup: both}
status:
  conditions:
  - {type: Ready, status: Unknown, lastTransitionTime: 2026-12-25T08:45:00Z, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
---
kind: Node
metadata:
  name: ended-0
  labels: {eks.amazonaws.com/nodegroup: ended}
  annotations: {nodegroup-status/maintenance-until: 2026-12-25T09:00:00Z, nodegroup-status/maintenance-reason: new kernel}
status:
  conditions:
  - {type: Ready, status: Unknown, lastTransitionTime: 2026-12-25T08:45:00Z, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
---
kind: Node
metadata:
  name: typo-0
  labels: {eks.amazonaws.com/nodegroup: typo}
  annotations: {nodegroup-status/maintenance-until: tomorrow, nodegroup-status/maintenance-reason: new kernel}
status:
  conditions:
  - {type: Ready, status: Unknown, lastTransitionTime: 2026-12-25T08:45:00Z, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
---
kind: Node
metadata:
  name: why-0
  labels: {eks.amazonaws.com/nodegroup: why}
  annotations: {nodegroup-status/maintenance-until: 2026-12-30}
status:
  conditions:
  - {type: Ready, status: Unknown, lastTransitionTime: 2026-12-25T08:45:00Z, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
