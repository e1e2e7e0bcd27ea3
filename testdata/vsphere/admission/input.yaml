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
metadata: {name: a-small, uid: uid-a-small}
spec: {nodegroup: pool, vcpus: 1, memorySizeInMb: 1, diskSizeInMb: 9999999}
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: b-greedy, uid: uid-b-greedy}
spec: {nodegroup: pool, vcpus: 64}
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: c-final, uid: uid-c-final}
spec: {nodegroup: pool}
status: {code: 3}
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: d-gone, uid: uid-d-gone}
spec: {nodegroup: pool}
status: {code: 2, nodename: gone}
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: e-lost, uid: uid-e-lost}
spec: {nodegroup: nowhere}
