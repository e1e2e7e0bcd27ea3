apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: upgrading
  namespace: tenant
spec: {replicas: 3}
status:
  conditions:
    - {type: EtcdClusterHealthy, status: "False", reason: NotHealthy, message: "* Machine upgrading-0: Machine is deleting * Machine upgrading-1: member is down", lastTransitionTime: "2026-12-25T09:05:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: upgrading-0
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: upgrading, controller: true}]
  deletionTimestamp: "2026-12-25T09:05:00Z"
spec: {clusterName: lab, providerID: "cloud:///tenant/upgrading-0"}
status:
  nodeRef: {name: upgrading-0}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: upgrading-1
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: upgrading, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/upgrading-1"}
status:
  nodeRef: {name: upgrading-1}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: upgrading-2
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: upgrading, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/upgrading-2"}
status:
  nodeRef: {name: upgrading-2}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: pool
  namespace: tenant
spec: {clusterName: lab, providerIDList: ["cloud:///p0"]}
status:
  deprecated: {v1beta1: {conditions: [{type: ReplicasReady, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}]}}
