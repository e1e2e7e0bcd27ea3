apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodegroup-status-vsphere
rules:
  - {apiGroups: [nodemanager.aldunelabs.com], resources: [managednodes], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodegroup-status-vsphere
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodegroup-status-vsphere}
subjects:
  - {kind: ServiceAccount, name: nodegroup-status, namespace: nodegroup-status}
