ngs:
- metadata: {name: web}
  spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 5, zones: [a]}}
mds:
- metadata: {name: web-a, labels: {node-group: web}}
  spec: {replicas: 1}
instances:
- metadata: {name: web-0, creationTimestamp: "2026-12-01T00:00:00Z"}
  spec: {providerID: "test://web-0", nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: web}}}}
  status: {node: web-0, currentStatus: {phase: Running}}
nodes: []
capi_mds: []
capi_instances: []
