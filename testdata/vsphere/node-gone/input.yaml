secret: canary
minNode: 0
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware: {default: {password: canary, template-name: ubuntu}}
---
nodedefs: [{nodeGroupID: pool, maxSize: 5}]
groups:
  pool:
    service: canary
    status: 1
    minSize: 0
    maxSize: 5
    nodes:
      pool-worker-01: {index: 1, type: 2, vm-uuid: uuid-1}
      gone: {index: 2, type: 1, vm-uuid: uuid-2}
      left: {index: 3, type: 0, vm-uuid: uuid-3}
---
apiVersion: v1
kind: Node
metadata:
  name: pool-worker-01
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "1"
    cluster.autoscaler.nodegroup/autoprovision: "false"
    cluster.autoscaler.nodegroup/managed: "true"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cluster.autoscaler.nodegroup/instance-id: uuid-1
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
---
apiVersion: v1
kind: Node
metadata:
  name: pool-worker-02
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "4"
    cluster.autoscaler.nodegroup/autoprovision: "false"
    cluster.autoscaler.nodegroup/managed: "true"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
  ownerReferences: [{kind: ManagedNode, uid: deleted}]
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
