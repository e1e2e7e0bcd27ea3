collectedAt: "2026-12-25T08:10:00Z"
nodes:
  - metadata: {name: web-0, uid: one, labels: {node.deckhouse.io/group: web}}
    status: {conditions: [{type: Ready, status: "True"}]}
