ngs:
  - {metadata: {name: gpu}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 1, zones: [a]}}, status: {}}
nodes:
  - metadata: {name: gpu-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: gpu}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
mds:
  - {metadata: {name: gpu-a, labels: {node-group: gpu}, annotations: {zone: a}}, spec: {replicas: 1}, status: {}}
instances:
  - {metadata: {name: gpu-0, creationTimestamp: "2026-12-25T07:00:00Z"}, spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: gpu}}}}, status: {node: gpu-0}}
capi_mds: []
capi_instances: []
pods:
  - metadata: {name: train, namespace: ml}
    spec: {nodeSelector: {node.deckhouse.io/group: gpu}}
    status: {conditions: [{type: PodScheduled, status: "False", message: 1 Insufficient cpu, lastTransitionTime: "2026-12-25T08:40:00Z"}]}
  - metadata: {name: other, namespace: ml}
    spec: {nodeSelector: {node.deckhouse.io/group: web}}
    status: {conditions: [{type: PodScheduled, status: "False", message: 1 Insufficient cpu, lastTransitionTime: "2026-12-25T08:40:00Z"}]}
cluster_events:
  - {metadata: {name: train.1}, type: Warning, reason: NotTriggerScaleUp, message: "1 max node group size reached", involvedObject: {kind: Pod, name: train, namespace: ml}, eventTime: "2026-12-25T08:55:00Z"}
