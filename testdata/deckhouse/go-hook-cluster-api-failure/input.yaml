apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: m, labels: {node-group: worker}, creationTimestamp: "2026-12-25T08:00:00Z"}
status: {failureMessage: "No valid host was found"}
