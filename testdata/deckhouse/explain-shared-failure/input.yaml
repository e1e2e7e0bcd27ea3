ngs:
  - {metadata: {name: api}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 1, zones: [a]}}, status: {}}
  - {metadata: {name: web}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 1, zones: [a]}}, status: {}}
nodes:
  []
mds:
  - {metadata: {name: api-a, labels: {node-group: api}, annotations: {zone: a}}, spec: {replicas: 1}, status: {failedMachines: [{name: api-0, lastOperation: {type: Create, description: Quota exceeded for cores, lastUpdateTime: "2026-12-25T09:00:00Z"}}]}}
  - {metadata: {name: web-a, labels: {node-group: web}, annotations: {zone: a}}, spec: {replicas: 1}, status: {failedMachines: [{name: web-0, lastOperation: {type: Create, description: Quota exceeded for cores, lastUpdateTime: "2026-12-25T09:00:00Z"}}]}}
instances:
  - {metadata: {name: api-0, creationTimestamp: "2026-12-25T07:00:00Z"}, spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: api}}}}, status: {}}
  - {metadata: {name: web-0, creationTimestamp: "2026-12-25T07:00:00Z"}, spec: {nodeTemplate: {metadata: {labels: {node.deckhouse.io/group: web}}}}, status: {}}
capi_mds: []
capi_instances: []
