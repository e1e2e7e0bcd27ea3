collectedAt: "2026-12-25T08:00:00Z"
ngs: [{metadata: {name: web}, spec: {nodeType: Static}}]
nodes:
  - metadata: {name: web-0, uid: one, labels: {node.deckhouse.io/group: web}}
    status: {conditions: [{type: Ready, status: "True"}]}
