apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata: {name: new, labels: {node.deckhouse.io/group: worker}, creationTimestamp: "2026-12-25T09:01:00Z"}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Secret
metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
data: {}
