apiVersion: v1
kind: ConfigMap
metadata:
  name: nodegroup-status-vsphere-pool
  namespace: ops
  uid: uid-pool
  labels: {app.kubernetes.io/managed-by: nodegroup-status}
data: {formatVersion: "2", source: vsphere, group: pool}
