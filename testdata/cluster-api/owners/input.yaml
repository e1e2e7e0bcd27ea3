apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: lab-cp
  namespace: tenant
  labels: {cluster.x-k8s.io/cluster-name: lab}
spec:
  replicas: 3
  version: v1.33.0
  kubeadmConfigSpec: {users: [{passwd: canary}]}
status:
  conditions:
    - {type: EtcdClusterHealthy, status: "False", reason: NotHealthy, message: "* Machine cp-2: etcd member reports alarm NOSPACE", lastTransitionTime: "2026-12-25T08:55:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: cp-0
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: lab-cp, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/cp-0", version: v1.32.4}
status:
  nodeRef: {name: cp-0}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: cp-1
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: lab-cp, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/cp-1", version: v1.33.0}
status:
  nodeRef: {name: cp-1}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: cp-2
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: lab-cp, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/cp-2", version: v1.33.0}
status:
  nodeRef: {name: cp-2}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: rke-0
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: RKE2ControlPlane, name: edge, controller: true}]
  labels: {cluster.x-k8s.io/control-plane: ""}
spec: {clusterName: edge, providerID: "cloud:///tenant/rke-0"}
status:
  nodeRef: {name: rke-0}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: lone
  namespace: tenant
spec: {clusterName: lab, replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: lone-0
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: MachineSet, name: lone, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/lone-0"}
status:
  nodeRef: {name: lone-0}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: batch
  namespace: tenant
spec: {clusterName: lab, replicas: 3, providerIDList: ["cloud:///p0", "cloud:///p1", "cloud:///p2"]}
status:
  replicas: 3
  readyReplicas: 3
  nodeRefs: [{name: p0}, {name: p1}, {name: p2}]
  deprecated: {v1beta1: {readyReplicas: 1}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: elastic
  namespace: tenant
  annotations: {cluster.x-k8s.io/replicas-managed-by: aws}
spec: {clusterName: lab, replicas: 5, providerIDList: ["cloud:///e0"]}
status:
  nodeRefs: [{name: e0}]
  deprecated: {v1beta1: {readyReplicas: 1}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: gpu
  namespace: tenant
spec: {clusterName: lab, replicas: 1}
status:
  deprecated: {v1beta1: {failureMessage: "InsufficientInstanceCapacity: no p4d.24xlarge capacity in this zone"}}
