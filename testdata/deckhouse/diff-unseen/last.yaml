collectedAt: "2026-12-25T08:20:00Z"
ngs: [{metadata: {name: web}, spec: {nodeType: Static}}]
nodes:
  - metadata: {name: web-0, uid: two, labels: {node.deckhouse.io/group: web}}
    status: {conditions: [{type: Ready, status: "True"}]}
