apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodegroup-status-deckhouse
rules:
  - {apiGroups: [deckhouse.io], resources: [nodegroups], verbs: [list, watch]}
  - {apiGroups: [deckhouse.io], resources: [nodegroups/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodegroup-status-deckhouse
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodegroup-status-deckhouse}
subjects:
  - {kind: ServiceAccount, name: nodegroup-status, namespace: nodegroup-status}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodegroup-status
  namespace: d8-cloud-instance-manager
rules:
  - apiGroups: [machine.sapcloud.io, cluster.x-k8s.io]
    resources: [machines, machinedeployments]
    verbs: [list, watch]
  - {apiGroups: [""], resources: [secrets], resourceNames: [configuration-checksums], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodegroup-status
  namespace: d8-cloud-instance-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodegroup-status}
subjects:
  - {kind: ServiceAccount, name: nodegroup-status, namespace: nodegroup-status}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodegroup-status
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [d8-node-manager-cloud-provider]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodegroup-status
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodegroup-status}
subjects:
  - {kind: ServiceAccount, name: nodegroup-status, namespace: nodegroup-status}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodegroup-status
  namespace: default
rules:
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [list, watch, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodegroup-status
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodegroup-status}
subjects:
  - {kind: ServiceAccount, name: nodegroup-status, namespace: nodegroup-status}
