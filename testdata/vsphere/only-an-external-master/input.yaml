secret: canary
minNode: 1
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware: {default: {password: canary, template-name: ubuntu}}
---
apiVersion: v1
kind: Node
metadata:
  name: first
  labels: {node-role.kubernetes.io/master: ""}
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "0"
    cluster.autoscaler.nodegroup/autoprovision: "false"
    cluster.autoscaler.nodegroup/managed: "false"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
