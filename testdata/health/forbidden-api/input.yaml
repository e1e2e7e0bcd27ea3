formatVersion: 1
collectedAt: "2026-01-15T12:00:00Z"
unknown: {cluster_api_deployments: listing is forbidden, cluster_api_machines: listing is forbidden}
ngs:
- {apiVersion: deckhouse.io/v1, kind: NodeGroup, metadata: {name: edge}, spec: {nodeType: Static}}
nodes:
- apiVersion: v1
  kind: Node
  metadata:
    name: edge-0
    labels: {node.deckhouse.io/group: edge}
    annotations: {node.deckhouse.io/configuration-checksum: one}
  status: {conditions: [{type: Ready, status: "True"}]}
configuration_checksums_secret:
- apiVersion: v1
  kind: Secret
  metadata: {name: configuration-checksums, namespace: d8-cloud-instance-manager}
  data: {edge: b25l}
