collectedAt: "2026-12-25T08:10:00Z"
cluster: {context: prod, uid: uid-prod}
ngs:
  - {metadata: {name: web}, spec: {nodeType: Static}, status: {conditions: [{type: Updating, status: "True", lastTransitionTime: "2026-12-25T08:10:00Z"}]}}
configuration_checksums_secret:
  - {metadata: {name: configuration-checksums}, data: {web: bmV3}}
nodes:
  - metadata: {name: web-0, labels: {node.deckhouse.io/group: web}, annotations: {node.deckhouse.io/configuration-checksum: old, update.node.deckhouse.io/approved: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T01:00:00Z"}]}
  - metadata: {name: web-1, labels: {node.deckhouse.io/group: web}, annotations: {node.deckhouse.io/configuration-checksum: old, update.node.deckhouse.io/waiting-for-approval: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T01:00:00Z"}]}
  - metadata: {name: web-2, labels: {node.deckhouse.io/group: web}, annotations: {node.deckhouse.io/configuration-checksum: old, update.node.deckhouse.io/waiting-for-approval: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T01:00:00Z"}]}
