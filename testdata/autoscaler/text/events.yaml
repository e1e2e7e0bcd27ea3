apiVersion: v1
kind: Event
metadata: {name: a, namespace: kube-system}
involvedObject: {kind: ConfigMap, name: cluster-autoscaler-status, namespace: kube-system}
type: Warning
reason: FailedToScaleUpGroup
message: "Scale-up failed for group gpu: VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit"
lastTimestamp: "2026-12-25T09:00:00Z"
---
apiVersion: v1
kind: Event
metadata: {name: b, namespace: kube-system}
involvedObject: {kind: ConfigMap, name: cluster-autoscaler-status, namespace: kube-system}
type: Warning
reason: ClusterUnhealthy
message: "Cluster is unhealthy"
lastTimestamp: "2026-12-25T09:00:00Z"
---
apiVersion: v1
kind: Event
metadata: {name: c, namespace: kube-system}
involvedObject: {kind: ConfigMap, name: cluster-autoscaler-status, namespace: kube-system}
type: Warning
reason: MaxNodesTotalReached
message: "Max total nodes in cluster reached: 10"
lastTimestamp: "2026-12-25T09:00:00Z"
