secret: canary
minNode: 1
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware: {default: {password: canary, template-name: ubuntu}}
---
nodedefs: [{nodeGroupID: pool, maxSize: 5, includeExistingNode: true}]
groups: {pool: {service: canary, status: 1, minSize: 1, maxSize: 5, running-nodes-state: {"1": 3, "4": 2}}}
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
  capacity: {cpu: "4", memory: "2Gi", ephemeral-storage: "20Gi"}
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
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: w, uid: uid-w}
spec: {nodegroup: pool}
status: {code: 2, nodename: pool-worker-01}
---
apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: big, uid: uid-big}
spec: {nodegroup: pool}
status: {code: 3, message: "Insufficient disk space on datastore"}
