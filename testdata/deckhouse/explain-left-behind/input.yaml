ngs:
  - {metadata: {name: web}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 1, zones: [a]}}, status: {}}
nodes:
  - metadata: {name: web-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: web}, annotations: {}}
    spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, value: "1798180000"}]}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
  - metadata: {name: web-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: web}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
mds:
  - {metadata: {name: web-gone, labels: {node-group: web}, annotations: {zone: gone}}, spec: {replicas: 1, paused: true}, status: {}}
instances:
  - {metadata: {name: web-0, creationTimestamp: "2026-12-25T07:00:00Z"}, spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: web}}}}, status: {node: web-0}}
capi_mds: []
capi_instances: []
