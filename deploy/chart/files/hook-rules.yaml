# The RBAC rules of each hook, by namespace. "" stands for the whole cluster, and "." for the release's namespace.
deckhouse:
  "":
    - &nodes {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
    - {apiGroups: [deckhouse.io], resources: [nodegroups], verbs: [list, watch]}
    - {apiGroups: [deckhouse.io], resources: [nodegroups/status], verbs: [patch]}
  d8-cloud-instance-manager:
    - {apiGroups: [machine.sapcloud.io, cluster.x-k8s.io], resources: [machines, machinedeployments], verbs: [list, watch]}
    - {apiGroups: [""], resources: [secrets], resourceNames: [configuration-checksums], verbs: [list, watch]}
  kube-system:
    - {apiGroups: [""], resources: [secrets], resourceNames: [d8-node-manager-cloud-provider], verbs: [list, watch]}
  default:
    - &events {apiGroups: [events.k8s.io], resources: [events], verbs: [list, watch, create]}
magnum: &openstack
  "": [*nodes]
  ".": &status_maps
    - {apiGroups: [""], resources: [configmaps], verbs: [list, watch, get, create, update, delete]}
    - *events
kops: *openstack
vsphere:
  "":
    - *nodes
    - {apiGroups: [nodemanager.aldunelabs.com], resources: [managednodes], verbs: [list, watch]}
  ".": *status_maps
