items:
  - {kind: Node, metadata: {name: edge-0, labels: {node.deckhouse.io/group: edge}}}
  - {kind: Pod, metadata: {name: a}}
kind: List
