apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: md-0
  namespace: blue
spec: {clusterName: lab, replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: a
  namespace: blue
  creationTimestamp: "2026-12-25T08:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: md-0}
spec: {clusterName: lab, providerID: "cloud:///blue/a"}
status:
  nodeRef: {name: a}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: md-0
  namespace: green
spec: {clusterName: lab, replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: a
  namespace: green
  creationTimestamp: "2026-12-25T08:00:00Z"
  labels: {cluster.x-k8s.io/deployment-name: md-0}
spec: {clusterName: lab, providerID: "cloud:///green/a"}
status:
  nodeRef: {name: a}
  conditions:
    - {type: NodeReady, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}
---
# The first is the management cluster's own. The second is the Node of green's Machine.
apiVersion: v1
kind: Node
metadata: {name: a, creationTimestamp: "2026-12-25T07:00:00Z"}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: other, creationTimestamp: "2026-12-25T07:00:00Z"}
spec: {providerID: "cloud:///green/a"}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: kube-x7k2p-default-worker-9fz4q
  namespace: magnum-system
  labels: {topology.cluster.x-k8s.io/deployment-name: default-worker}
spec: {clusterName: kube-x7k2p, replicas: 0}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: worker-zone-a
  namespace: d8-cloud-instance-manager
  labels: {node-group: worker}
spec: {clusterName: lab, replicas: 3}
