apiVersion: v1
kind: ConfigMap
metadata:
  name: nodegroup-status-vsphere-pool
  namespace: ops
  uid: uid-pool
  labels: {app.kubernetes.io/managed-by: nodegroup-status}
data: {formatVersion: "1", source: vsphere, group: pool, status: "{}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodegroup-status-vsphere-gone
  namespace: ops
  uid: uid-gone
  labels: {app.kubernetes.io/managed-by: nodegroup-status}
data: {formatVersion: "1", source: vsphere, group: gone, status: "{}"}
