apiVersion: v1
kind: Node
metadata: {name: gke-lab-web-11111111-x7k2, creationTimestamp: "2026-12-25T07:00:00Z", labels: {cloud.google.com/gke-nodepool: web}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: gke-lab-web-22222222-9fz4, creationTimestamp: "2026-12-25T07:00:00Z", labels: {cloud.google.com/gke-nodepool: web}}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: renamed
  namespace: kube-system
  annotations: {cluster-autoscaler.kubernetes.io/last-updated: 2026-12-25 09:05:30.5 +0000 UTC}
data:
  status: |
    autoscalerStatus: Running
    clusterWide:
      health: {status: Healthy}
    nodeGroups:
    - name: https://www.googleapis.com/compute/v1/projects/p/zones/a/instanceGroups/gke-lab-web-11111111-grp
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 1, ready: 1, notStarted: 0}
          longUnregistered: 0
        cloudProviderTarget: 1
        minSize: 0
        maxSize: 1
        lastTransitionTime: null
      scaleUp: {status: NoActivity}
    - name: https://www.googleapis.com/compute/v1/projects/p/zones/b/instanceGroups/gke-lab-web-22222222-grp
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 1, ready: 1, notStarted: 0}
          longUnregistered: 0
        cloudProviderTarget: 1
        minSize: 1
        maxSize: 1
        lastTransitionTime: null
      scaleUp: {status: NoActivity}
    - name: https://www.googleapis.com/compute/v1/projects/p/zones/a/instanceGroups/gke-lab-gpu-33333333-grp
      health:
        status: Healthy
        nodeCounts:
          registered: {total: 0, ready: 0, notStarted: 0}
          longUnregistered: 0
        cloudProviderTarget: 0
        minSize: 0
        maxSize: 4
        lastTransitionTime: null
      scaleUp:
        status: Backoff
        backoffInfo: {errorCode: QUOTA_EXCEEDED, errorMessage: "Instance creation failed: see https://example.com/?token=canary"}
        lastTransitionTime: "2026-12-25T08:58:00Z"
    - name: legacy
      health:
        status: Unhealthy
        nodeCounts:
          registered: {total: 6, ready: 2, notStarted: 0, unready: {total: 4}}
          longUnregistered: 2
        cloudProviderTarget: 8
        minSize: 1
        maxSize: 9
        lastTransitionTime: null
      scaleUp: {status: Unhealthy}
---
apiVersion: v1
kind: Event
metadata: {name: a, namespace: ml}
involvedObject: {kind: Pod, name: train-0, namespace: ml}
type: Normal
reason: NotTriggerScaleUp
message: "pod didn't trigger scale-up: 2 max node group size reached, 1 in backoff after failed scale-up"
lastTimestamp: "2026-12-25T09:00:00Z"
