apiVersion: v1
kind: Node
metadata: {name: node-9, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.cluster.x-k8s.io/nodegroup: default-worker}, annotations: {cluster.x-k8s.io/cluster-name: kube-9fz4q}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
