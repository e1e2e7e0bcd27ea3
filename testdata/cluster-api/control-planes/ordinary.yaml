apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: new
  namespace: tenant
spec: {replicas: 3}
status:
  conditions:
    - {type: Available, status: "False", reason: NotAvailable, lastTransitionTime: "2026-12-25T09:03:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: new-0
  namespace: tenant
  creationTimestamp: "2026-12-25T09:03:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: new, controller: true}]
spec: {clusterName: lab}
status:
  conditions:
    - {type: NodeReady, status: "Unknown", reason: NodeDoesNotExist, lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: growing
  namespace: tenant
spec: {replicas: 3}
status:
  conditions:
    - {type: ScalingUp, status: "True", reason: ScalingUp, message: "Scaling up from 1 to 3 replicas is blocked because: waiting for control plane components to become healthy", lastTransitionTime: "2026-12-25T08:55:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: growing-0
  namespace: tenant
  creationTimestamp: "2026-12-25T08:55:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: growing, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/growing-0"}
status:
  nodeRef: {name: growing-0}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: upgrading
  namespace: tenant
spec: {replicas: 3}
status:
  conditions:
    - {type: EtcdClusterHealthy, status: "False", reason: NotHealthy, message: "* Machine upgrading-0: Machine is deleting", lastTransitionTime: "2026-12-25T09:05:00Z"}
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
kind: Machine
metadata:
  name: upgrading-3
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  ownerReferences: [{kind: KubeadmControlPlane, name: upgrading, controller: true}]
spec: {clusterName: lab, providerID: "cloud:///tenant/upgrading-3"}
status:
  nodeRef: {name: upgrading-3}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
