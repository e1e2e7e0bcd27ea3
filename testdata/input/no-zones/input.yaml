apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: u}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 2, maxPerZone: 4}}
