apiVersion: v1
kind: Node
metadata:
  name: pool-autoscaled-02
  annotations: {cluster.autoscaler.nodegroup/name: pool}
status: {addresses: {InternalIP: 192.0.2.12}}
