apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-status
  namespace: kube-system
  annotations: {cluster-autoscaler.kubernetes.io/last-updated: 2026-12-25 09:05:30.5 +0000 UTC}
data:
  status: |
    Cluster-autoscaler status at 2026-12-25 09:05:30.5 +0000 UTC:
    Cluster-wide:
      Health:      Unhealthy (ready=1 unready=5 (resourceUnready=0) notStarted=0 registered=6 longUnregistered=0)

    NodeGroups:
      Name:        eks-web-0ac1b2d3-1111-2222-3333-444455556666
      Health:      Healthy (ready=1 unready=0 (resourceUnready=0) notStarted=0 longNotStarted=0 registered=1 longUnregistered=0 cloudProviderTarget=2 (minSize=0, maxSize=5))
                   LastProbeTime:      2026-12-25 09:05:29.4 +0000 UTC m=+48988.19
                   LastTransitionTime: 0001-01-01 00:00:00 +0000 UTC
      ScaleUp:     InProgress (ready=1 cloudProviderTarget=2)
                   LastProbeTime:      2026-12-25 09:05:29.4 +0000 UTC m=+48988.19
                   LastTransitionTime: 2026-12-25 08:58:00.1 +0000 UTC m=+48500.1

      Name:        MachineDeployment/tenant/md-0
      Health:      Healthy (ready=0 unready=0 (resourceUnready=0) notStarted=0 longNotStarted=0 registered=0 longUnregistered=0 cloudProviderTarget=0 (minSize=0, maxSize=5))
                   LastProbeTime:      2026-12-25 09:05:29.4 +0000 UTC m=+48988.19
                   LastTransitionTime: 0001-01-01 00:00:00 +0000 UTC
      ScaleUp:     Backoff (ready=0 cloudProviderTarget=0)
                   LastProbeTime:      2026-12-25 09:05:29.4 +0000 UTC m=+48988.19
                   LastTransitionTime: 2026-12-25 08:58:00.1 +0000 UTC m=+48500.1
---
apiVersion: v1
kind: Event
metadata: {name: a, namespace: kube-system}
involvedObject: {kind: ConfigMap, name: cluster-autoscaler-status, namespace: kube-system}
type: Warning
reason: FailedToScaleUpGroup
message: "Scale-up failed for group MachineDeployment/tenant/md-0: Quota exceeded for cores: Requested 4, but already used 40 of 40 cores"
lastTimestamp: "2026-12-25T09:00:00Z"
---
apiVersion: v1
kind: Event
metadata: {name: b, namespace: kube-system}
involvedObject: {kind: ConfigMap, name: cluster-autoscaler-status, namespace: kube-system}
type: Warning
reason: ScaleUpTimedOut
message: "Nodes added to group eks-web-0ac1b2d3-1111-2222-3333-444455556666 failed to register within 15m5s"
lastTimestamp: "2026-12-25T09:00:00Z"
