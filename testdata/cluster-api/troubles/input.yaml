apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: loop
  namespace: tenant
spec: {clusterName: lab, replicas: 1}
status:
  conditions:
    - {type: Available, status: "False", reason: NotAvailable, lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: loop-9
  namespace: tenant
  creationTimestamp: "2026-12-25T09:02:00Z"
  labels: {cluster.x-k8s.io/deployment-name: loop}
spec: {clusterName: lab}
status:
  conditions:
    - {type: InfrastructureReady, status: "False", reason: NotReady, message: "OpenStackMachine status.initialization.provisioned is false", lastTransitionTime: "2026-12-25T09:02:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: fresh
  namespace: tenant
spec: {clusterName: lab, replicas: 1}
status:
  conditions:
    - {type: Available, status: "False", reason: NotAvailable, lastTransitionTime: "2026-12-25T09:02:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: fresh-0
  namespace: tenant
  creationTimestamp: "2026-12-25T09:02:00Z"
  labels: {cluster.x-k8s.io/deployment-name: fresh}
spec: {clusterName: lab}
status:
  conditions:
    - {type: InfrastructureReady, status: "False", reason: NotReady, message: "OpenStackMachine status.initialization.provisioned is false", lastTransitionTime: "2026-12-25T09:02:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: joining
  namespace: tenant
spec: {clusterName: lab, replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: joining-0
  namespace: tenant
  creationTimestamp: "2026-12-25T09:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: joining}
spec: {clusterName: lab, providerID: "cloud:///tenant/joining-0"}
status:
  nodeRef: {name: joining-0}
  conditions:
    - {type: NodeReady, status: "False", reason: NodeNotReady, message: "* Node.Ready: cni plugin not initialized", lastTransitionTime: "2026-12-25T09:04:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: skewed
  namespace: tenant
spec: {clusterName: lab, replicas: 0}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata:
  name: skewed-x
  namespace: tenant
  ownerReferences: [{kind: MachineDeployment, name: skewed}]
spec: {clusterName: lab, replicas: 1}
status:
  conditions:
    - {type: ScalingUp, status: "True", reason: ScalingUp, message: "Scaling up from 0 to 1 replicas is blocked because: KubeadmControlPlane tenant/lab-cp is upgrading", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: rolling
  namespace: tenant
spec: {clusterName: lab, replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: rolling-old
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: rolling}
spec: {clusterName: lab, providerID: "cloud:///tenant/rolling-old"}
status:
  nodeRef: {name: rolling-old}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: UpToDate, status: "False", reason: NotUpToDate, message: "* Version v1.32.4, v1.33.0 required", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: rolling-new
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: rolling}
spec: {clusterName: lab, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachine, name: rolling-new}}
status:
  conditions:
    - {type: UpToDate, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
    - {type: InfrastructureReady, status: "False", reason: InstanceStateError, message: "Instance is in ERROR state", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: vanished
  namespace: tenant
spec: {clusterName: lab, replicas: 1, rollout: {strategy: {rollingUpdate: {maxUnavailable: 100%}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: vanished-0
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: vanished}
spec: {clusterName: lab, providerID: "cloud:///tenant/vanished-0"}
status:
  nodeRef: {name: vanished-0}
  conditions:
    - {type: NodeReady, status: "False", reason: NodeDeleted, message: "Node vanished-0 has been deleted while the Machine still exists", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: unseen
  namespace: tenant
  generation: 4
  annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "0"}
spec: {clusterName: lab, replicas: 1}
status:
  observedGeneration: 3
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: unseen-0
  namespace: tenant
  creationTimestamp: "2026-12-25T08:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: unseen}
spec: {clusterName: lab, providerID: "cloud:///tenant/unseen-0"}
status:
  nodeRef: {name: unseen-0}
  conditions:
    - {type: NodeReady, status: "Unknown", reason: InternalError, lastTransitionTime: "2026-12-25T08:00:00Z"}
