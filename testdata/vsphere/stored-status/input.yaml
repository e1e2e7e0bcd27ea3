secret: canary
minNode: 0
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware: {default: {password: canary, template-name: ubuntu}}
---
nodedefs: [{nodeGroupID: pool, maxSize: 5}]
groups: {pool: {service: canary, status: 1, minSize: 0, maxSize: 5}}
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
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: m, uid: uid-m}
spec: {nodegroup: pool}
status: {code: 3, message: "No such template"}
