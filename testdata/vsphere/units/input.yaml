secret: canary
minNode: 0
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware: {default: {password: canary, template-name: ubuntu}}
---
nodedefs: [{nodeGroupID: pool, maxSize: 5}]
groups: {pool: {service: canary, status: 1, minSize: 0, maxSize: 5}}
limits: {max: {memory: 4294967296}}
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
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: a-fits, uid: uid-a-fits}
spec: {nodegroup: pool}
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: b-does-not, uid: uid-b-does-not}
spec: {nodegroup: pool}
