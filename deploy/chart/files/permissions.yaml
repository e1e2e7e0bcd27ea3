# The RBAC rules of each mode, by namespace. `write` mode also gets the rules of `observe`.
observe:
  "":
    - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
    - {apiGroups: [deckhouse.io], resources: [nodegroups], verbs: [list, watch]}
  d8-cloud-instance-manager:
    - {apiGroups: [machine.sapcloud.io, cluster.x-k8s.io], resources: [machines, machinedeployments], verbs: [list, watch]}
    - {apiGroups: [""], resources: [secrets], resourceNames: [configuration-checksums], verbs: [list, watch]}
  kube-system:
    - {apiGroups: [""], resources: [secrets], resourceNames: [d8-node-manager-cloud-provider], verbs: [list, watch]}
  default:
    - {apiGroups: [events.k8s.io], resources: [events], verbs: [list, watch]}
write:
  "":
    - {apiGroups: [deckhouse.io], resources: [nodegroups/status], verbs: [patch]}
  default:
    - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
