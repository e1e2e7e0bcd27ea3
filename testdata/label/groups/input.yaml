apiVersion: v1
kind: Node
metadata: {name: web-a, creationTimestamp: "2026-12-25T07:00:00Z", labels: {eks.amazonaws.com/nodegroup: web, topology.kubernetes.io/zone: a}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: web-b, creationTimestamp: "2026-12-25T07:00:00Z", labels: {eks.amazonaws.com/nodegroup: web, failure-domain.beta.kubernetes.io/zone: b}}
status:
  nodeInfo: {kubeletVersion: v1.31.9}
  conditions: [{type: Ready, status: "Unknown", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: web-c, creationTimestamp: "2026-12-25T07:00:00Z", labels: {eks.amazonaws.com/nodegroup: web, topology.kubernetes.io/zone: a}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: spot-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {eks.amazonaws.com/nodegroup: web, karpenter.sh/nodepool: spot}}
spec: {unschedulable: true, taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: gpu-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {agentpool: gpu, team: ml}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: master, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node-role.kubernetes.io/control-plane: ""}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: odd, creationTimestamp: "2026-12-25T07:00:00Z"}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: capi-0, creationTimestamp: "2026-12-25T07:00:00Z", annotations: {cluster.x-k8s.io/owner-kind: MachineSet, cluster.x-k8s.io/owner-name: lab-md-0-x7k2p}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
