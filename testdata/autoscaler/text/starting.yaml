apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-status
  namespace: kube-system
  annotations: {cluster-autoscaler.kubernetes.io/last-updated: 2026-12-25 09:05:30.5 +0000 UTC}
data:
  status: |
    time: 2026-12-25 09:05:30.5 +0000 UTC
    autoscalerStatus: Initializing
    message: Initializing
