apiVersion: v1
kind: List
items:
- kind: Node
  metadata: {name: fabric-0, creationTimestamp: "2026-11-01T00:00:00Z", labels: {eks.amazonaws.com/nodegroup: fabric}}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-11-01T00:00:00Z"}
    - {type: Fabric, status: "True", lastTransitionTime: "2026-11-01T00:01:00Z"}
- kind: Node
  metadata: {name: fabric-1, creationTimestamp: "2026-11-01T00:00:00Z", labels: {eks.amazonaws.com/nodegroup: fabric}}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-11-01T00:00:00Z"}
    - {type: Fabric, status: "False", message: port 2 has no carrier, lastTransitionTime: "2026-12-25T08:00:00Z"}
- kind: Node
  metadata: {name: warm-0, creationTimestamp: "2026-11-01T00:00:00Z", labels: {eks.amazonaws.com/nodegroup: warm}}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-11-01T00:00:00Z"}
- kind: Node
  metadata: {name: warm-1, creationTimestamp: "2026-12-25T08:00:00Z", labels: {eks.amazonaws.com/nodegroup: warm}}
  spec: {taints: [{key: example.com/cache-cold, effect: NoSchedule}]}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
- kind: Node
  metadata: {name: kept-0, creationTimestamp: "2026-11-01T00:00:00Z", labels: {eks.amazonaws.com/nodegroup: kept}}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-11-01T00:00:00Z"}
- kind: Node
  metadata: {name: kept-1, creationTimestamp: "2026-11-01T00:00:00Z", labels: {eks.amazonaws.com/nodegroup: kept}}
  spec: {taints: [{key: example.com/team, value: search, effect: NoSchedule}]}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-11-01T00:00:00Z"}
- kind: Node
  metadata: {name: pulls-0, creationTimestamp: "2026-11-01T00:00:00Z", labels: {eks.amazonaws.com/nodegroup: pulls}}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-11-01T00:00:00Z"}
- kind: Pod
  metadata: {name: cart-1, namespace: shop, ownerReferences: [{kind: ReplicaSet, name: cart}]}
  spec: {nodeName: pulls-0, containers: [{name: app, args: [--password=canary]}]}
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:30:00Z"}]
    containerStatuses: [{state: {waiting: {reason: ImagePullBackOff, message: "https://robot:canary@registry.example: 403 Forbidden"}}}]
- kind: Pod
  metadata: {name: search-1, namespace: index, ownerReferences: [{kind: ReplicaSet, name: search}]}
  spec: {nodeName: pulls-0, containers: [{name: app, args: [--password=canary]}]}
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:30:00Z"}]
    containerStatuses: [{state: {waiting: {reason: ImagePullBackOff, message: "https://robot:canary@registry.example: 403 Forbidden"}}}]
- kind: Pod
  metadata: {name: pay-1, namespace: shop, ownerReferences: [{kind: ReplicaSet, name: pay}]}
  spec: {nodeName: pulls-0, containers: [{name: app, args: [--password=canary]}]}
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:30:00Z"}]
    containerStatuses: [{state: {waiting: {reason: ImagePullBackOff, message: "https://robot:canary@registry.example: 403 Forbidden"}}}]
- kind: Node
  metadata: {name: events-0, creationTimestamp: "2026-11-01T00:00:00Z", labels: {eks.amazonaws.com/nodegroup: events}}
  status:
    conditions:
    - {type: Ready, status: "True", lastTransitionTime: "2026-11-01T00:00:00Z"}
- kind: Event
  metadata: {name: a, namespace: default}
  involvedObject: {kind: Node, name: events-0}
  type: Warning
  reason: ImageGCFailed
  message: "wanted to free 9 GB, but freed 0"
  count: 12
  firstTimestamp: "2026-12-25T08:00:00Z"
  lastTimestamp: "2026-12-25T09:03:00Z"
- kind: Event
  metadata: {name: b, namespace: default}
  involvedObject: {kind: Node, name: events-0}
  type: Warning
  reason: CgroupV1
  message: "cgroup v1 support is in maintenance mode"
  count: 12
  firstTimestamp: "2026-12-25T08:00:00Z"
  lastTimestamp: "2026-12-25T09:03:00Z"
- kind: Event
  metadata: {name: c, namespace: default}
  involvedObject: {kind: Pod, name: cart-2, namespace: shop}
  type: Warning
  reason: FailedCreatePodSandBox
  message: "no IP address is free"
  count: 12
  firstTimestamp: "2026-12-25T08:00:00Z"
  lastTimestamp: "2026-12-25T09:03:00Z"
  source: {host: events-0}
