apiVersion: v1
kind: Node
metadata: {name: worker-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: worker}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
