apiVersion: v1
kind: Node
metadata:
  name: old
  labels: {cluster.autoscaler.nodegroup/name: pool}
  annotations: {cluster.autoscaler.nodegroup/autoprovision: T}
spec: {providerID: "canary://pool/object?type=node&name=old"}
status: {conditions: [{type: Ready, status: "True"}]}
