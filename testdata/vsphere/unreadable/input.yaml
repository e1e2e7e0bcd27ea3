secret: canary
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2}, large: {vcpus: 8}}
---
apiVersion: v1
kind: Node
metadata:
  name: pool-autoscaled-01
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "1"
    cluster.autoscaler.nodegroup/autoprovision: "true"
