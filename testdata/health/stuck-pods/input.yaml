kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: web-0, labels: {cloud.google.com/gke-nodepool: web}}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Node, metadata: {name: web-1, labels: {cloud.google.com/gke-nodepool: web}}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Node, metadata: {name: ml-0, labels: {cloud.google.com/gke-nodepool: ml}}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Node, metadata: {name: data-0, labels: {cloud.google.com/gke-nodepool: data}}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Node, metadata: {name: jobs-0, labels: {cloud.google.com/gke-nodepool: jobs}}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: api-0, namespace: shop, labels: {pod-template-hash: api1}}, spec: {nodeName: web-0},
   status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: api-1, namespace: shop, labels: {pod-template-hash: api1}}, spec: {nodeName: web-1},
   status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: cart-0, namespace: shop, labels: {pod-template-hash: cart1}}, spec: {nodeName: web-0},
   status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: cart-1, namespace: shop, labels: {pod-template-hash: cart1}}, spec: {nodeName: web-1},
   status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: mail-0, namespace: office, labels: {pod-template-hash: mail1}}, spec: {nodeName: web-0},
   status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: mail-1, namespace: office, labels: {pod-template-hash: mail1}}, spec: {nodeName: web-1},
   status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: model-0, namespace: shop, labels: {pod-template-hash: model1}}, spec: {nodeName: web-1},
   status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: model-1, namespace: shop, labels: {pod-template-hash: model1}}, spec: {nodeName: ml-0},
   status: {phase: Pending, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}], containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: model-2, namespace: shop, labels: {pod-template-hash: model1}}, spec: {nodeName: ml-0},
   status: {phase: Pending, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}], containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: model-3, namespace: shop, labels: {pod-template-hash: model1}}, spec: {nodeName: ml-0},
   status: {phase: Pending, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}], containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: db-0, namespace: shop, labels: {pod-template-hash: db1}}, spec: {nodeName: data-0},
   status: {phase: Pending, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}], containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
- {apiVersion: v1, kind: Event, metadata: {name: db, namespace: shop}, involvedObject: {kind: Pod, name: db-0, namespace: shop},
   type: Warning, reason: FailedAttachVolume, message: the VM has no free disk slot, lastTimestamp: "2026-12-25T09:03:00Z"}
- {apiVersion: v1, kind: Pod, metadata: {name: logs-0, namespace: shop, labels: {pod-template-hash: logs1}}, spec: {nodeName: data-0},
   status: {phase: Pending, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}], containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
- {apiVersion: v1, kind: Event, metadata: {name: logs, namespace: shop}, involvedObject: {kind: Pod, name: logs-0, namespace: shop},
   type: Warning, reason: FailedAttachVolume, message: the VM has no free disk slot, lastTimestamp: "2026-12-25T09:03:00Z"}
- {apiVersion: v1, kind: Pod, metadata: {name: export-0, namespace: shop, labels: {pod-template-hash: export1}, deletionTimestamp: "2026-12-25T08:20:00Z"}, spec: {nodeName: jobs-0},
   status: {phase: Running}}
- {apiVersion: v1, kind: Pod, metadata: {name: import-0, namespace: shop, labels: {pod-template-hash: import1}, deletionTimestamp: "2026-12-25T08:20:00Z"}, spec: {nodeName: jobs-0},
   status: {phase: Running}}
- {apiVersion: v1, kind: Pod, metadata: {name: held-0, namespace: shop, labels: {pod-template-hash: held1}, deletionTimestamp: "2026-12-25T08:20:00Z", finalizers: [example.com/hold]}, spec: {nodeName: jobs-0},
   status: {phase: Running}}
- {apiVersion: v1, kind: Node, metadata: {name: edge-0, labels: {cloud.google.com/gke-nodepool: edge}}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: calico-node-x, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: calico-node}]},
   spec: {nodeName: edge-0, priorityClassName: system-node-critical},
   status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: kube-proxy-x, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: kube-proxy}]},
   spec: {nodeName: edge-0, priorityClassName: system-node-critical},
   status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: log-shipper-x, namespace: kube-system, ownerReferences: [{kind: DaemonSet, name: log-shipper}]},
   spec: {nodeName: edge-0, priorityClassName: low},
   status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:20:00Z"}]}}
