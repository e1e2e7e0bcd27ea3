apiVersion: v1
kind: Namespace
metadata:
  name: nodegroup-status
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodegroup-status
  namespace: nodegroup-status
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodegroup-status
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodegroup-status
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodegroup-status}
subjects:
  - {kind: ServiceAccount, name: nodegroup-status, namespace: nodegroup-status}
