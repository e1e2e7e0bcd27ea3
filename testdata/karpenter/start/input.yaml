apiVersion: karpenter.sh/v1
kind: NodePoolList
items:
  - metadata: {name: denied}
  - metadata: {name: gpu}
  - metadata: {name: lost}
    status:
      conditions:
        - {type: NodeRegistrationHealthy, status: "False", reason: RegistrationFailed, message: Failed to register node, lastTransitionTime: "2026-12-25T08:30:00Z"}
  - metadata: {name: narrow}
  - metadata: {name: static}
    spec: {replicas: 2, limits: {nodes: 3}}
---
apiVersion: karpenter.sh/v1
kind: NodeClaimList
items:
  - metadata: {name: denied-aaaaa, creationTimestamp: "2026-12-25T09:03:00Z", labels: {karpenter.sh/nodepool: denied}}
    status:
      conditions:
        - {type: Launched, status: Unknown, reason: Unauthorized, message: "User is not allowed to call CreateFleet, token=canary-0123456789", lastTransitionTime: "2026-12-25T09:03:02Z"}
        - {type: Registered, status: Unknown, reason: NodeNotFound, message: Node not registered with cluster}
  - metadata: {name: gpu-bbbbb, creationTimestamp: "2026-12-25T08:40:00Z", labels: {karpenter.sh/nodepool: gpu}}
    status:
      providerID: aws:///a/i-b
      conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: Unknown, reason: ResourceNotRegistered, message: Resource "nvidia.com/gpu" was requested but not registered}
  - metadata: {name: static-ccccc, creationTimestamp: "2026-12-25T08:00:00Z", labels: {karpenter.sh/nodepool: static}}
    status: {nodeName: node-c, conditions: [{type: Launched, status: "True"}, {type: Initialized, status: "True"}]}
  - metadata: {name: static-ddddd, creationTimestamp: "2026-12-25T09:04:00Z", labels: {karpenter.sh/nodepool: static}}
    status: {providerID: aws:///a/i-d, conditions: [{type: Launched, status: "True"}]}
---
apiVersion: v1
kind: NodeList
items:
  - metadata: {name: node-b, creationTimestamp: "2026-12-25T08:41:00Z", labels: {karpenter.sh/nodepool: gpu}}
    spec: {providerID: aws:///a/i-b}
    status: {conditions: [{type: Ready, status: "True"}]}
  - metadata: {name: node-c, labels: {karpenter.sh/nodepool: static, kubernetes.azure.com/agentpool: static}}
    status: {conditions: [{type: Ready, status: "True"}]}
  - metadata: {name: system-0, labels: {kubernetes.azure.com/agentpool: system}}
    status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Event
metadata: {name: narrow.1, namespace: default}
involvedObject: {apiVersion: karpenter.sh/v1, kind: NodePool, name: narrow}
type: Warning
reason: NoCompatibleInstanceTypes
message: NodePool requirements filtered out all compatible available instance types
firstTimestamp: "2026-12-25T08:50:00Z"
lastTimestamp: "2026-12-25T09:05:00Z"
