040-nodegroup-status/hooks/deckhouse.sh:
  ngs: {snapshot: [{filterResult: {metadata: {name: edge}, spec: {nodeType: Static}, status: {nodes: 2}}}]}
  nodes: {snapshot: []}
