apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodegroup-status
  namespace: nodegroup-status
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch, get, create, update, delete]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [list, watch, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodegroup-status
  namespace: nodegroup-status
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodegroup-status}
subjects:
  - {kind: ServiceAccount, name: nodegroup-status, namespace: nodegroup-status}
