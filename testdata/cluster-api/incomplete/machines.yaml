apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: a
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: md-0}
spec: {clusterName: lab, providerID: "cloud:///tenant/a"}
status:
  nodeRef: {name: a}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
