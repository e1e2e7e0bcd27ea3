collectedAt: "2026-12-25T08:00:00Z"
cluster: {context: prod, uid: uid-prod}
ngs:
  - {metadata: {name: web}, spec: {nodeType: Static}}
nodes:
  - metadata: {name: web-0, labels: {node.deckhouse.io/group: web}}
    status: {conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-12-25T08:00:00Z"}]}
