apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: two}
spec: {nodeType: Static}
