apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: one}
spec: {nodeType: Static}
