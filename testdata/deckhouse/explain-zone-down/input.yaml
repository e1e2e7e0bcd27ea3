ngs:
  - {metadata: {name: api}, spec: {nodeType: CloudPermanent}, status: {}}
  - {metadata: {name: db}, spec: {nodeType: CloudPermanent}, status: {}}
nodes:
  - metadata: {name: api-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: api, topology.kubernetes.io/zone: a}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
  - metadata: {name: api-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: api, topology.kubernetes.io/zone: a}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
  - metadata: {name: api-2, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: api, topology.kubernetes.io/zone: b}, annotations: {}}
    status: {conditions: [{type: Ready, status: "Unknown", lastTransitionTime: "2026-12-25T08:50:00Z"}]}
  - metadata: {name: db-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: db, topology.kubernetes.io/zone: b}, annotations: {}}
    status: {conditions: [{type: Ready, status: "Unknown", lastTransitionTime: "2026-12-25T08:50:00Z"}]}
  - metadata: {name: db-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: db, topology.kubernetes.io/zone: b}, annotations: {}}
    status: {conditions: [{type: Ready, status: "Unknown", lastTransitionTime: "2026-12-25T08:51:00Z"}]}
mds: []
instances: []
capi_mds: []
capi_instances: []
