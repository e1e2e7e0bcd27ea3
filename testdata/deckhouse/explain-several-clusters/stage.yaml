collectedAt: "2026-12-25T08:00:00Z"
cluster: {context: stage, uid: uid-stage}
ngs:
  - {metadata: {name: web}, spec: {nodeType: Static}}
nodes:
  - metadata: {name: web-0, labels: {node.deckhouse.io/group: web}}
    status: {conditions: [{type: Ready, status: "False", lastHeartbeatTime: "2026-12-25T08:00:00Z"}]}
