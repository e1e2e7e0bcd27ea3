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
  name: pool-autoscaled-01
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "1"
    cluster.autoscaler.nodegroup/autoprovision: "true"
    cluster.autoscaler.nodegroup/managed: "false"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "false"
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
---
apiVersion: v1
kind: Node
metadata:
  name: pool-autoscaled-02
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "2"
    cluster.autoscaler.nodegroup/autoprovision: "true"
    cluster.autoscaler.nodegroup/managed: "false"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "false"
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
---
apiVersion: v1
kind: Node
metadata:
  name: pool-worker-01
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "3"
    cluster.autoscaler.nodegroup/autoprovision: "false"
    cluster.autoscaler.nodegroup/managed: "true"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
