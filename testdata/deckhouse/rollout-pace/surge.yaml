ngs:
  - {metadata: {name: web}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 3, maxPerZone: 3, zones: [a]}}}
configuration_checksums_secret:
  - {metadata: {name: configuration-checksums}, data: {web: b25l}}
mds:
  - {metadata: {name: web-a, labels: {node-group: web}}, spec: {replicas: 3}, status: {replicas: 4, updatedReplicas: 2}}
nodes:
  - metadata: {name: old-1, creationTimestamp: "2026-11-01T00:00:00Z", labels: {node.deckhouse.io/group: web}, annotations: {node.deckhouse.io/configuration-checksum: one}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - metadata: {name: old-2, creationTimestamp: "2026-11-01T00:00:00Z", labels: {node.deckhouse.io/group: web}, annotations: {node.deckhouse.io/configuration-checksum: one}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - metadata: {name: new-0, creationTimestamp: "2026-12-25T08:50:00Z", labels: {node.deckhouse.io/group: web}, annotations: {node.deckhouse.io/configuration-checksum: one}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - metadata: {name: new-1, creationTimestamp: "2026-12-25T09:00:00Z", labels: {node.deckhouse.io/group: web}, annotations: {node.deckhouse.io/configuration-checksum: one}}
    status: {conditions: [{type: Ready, status: "True"}]}
