ngs:
  - {object: {apiVersion: deckhouse.io/v1, kind: NodeGroup, metadata: {name: worker, uid: uid-worker}, spec: {nodeType: Static}, status: {nodes: 2}}}
nodes: []
