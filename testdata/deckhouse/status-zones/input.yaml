apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: from-secret, uid: uid-from-secret}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 2, maxPerZone: 5}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: huge, uid: uid-huge}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 2000000000, zones: [a, b]}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: own, uid: uid-own}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Secret
metadata: {name: d8-node-manager-cloud-provider, namespace: kube-system}
data: {zones: WyJhIiwgImIiLCAiYyJd, cloud: Y2FuYXJ5}
