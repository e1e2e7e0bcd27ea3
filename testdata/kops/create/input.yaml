apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  generation: 1
  labels: {kops.k8s.io/cluster: demo}
  annotations:
    openstack.kops.io/serverGroupName: shared
    openstack.kops.io/serverGroupAffinity: soft-affinity
spec: {role: Node, minSize: 2, maxSize: 2, zones: [a, b]}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: second
  generation: 1
  labels: {kops.k8s.io/cluster: demo}
  annotations:
    openstack.kops.io/serverGroupName: shared
    openstack.kops.io/serverGroupAffinity: soft-affinity
spec: {role: Node, minSize: 1, maxSize: 1}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: masters, generation: 1, labels: {kops.k8s.io/cluster: demo}}
spec: {role: ControlPlane, minSize: 1, maxSize: 1}
---
servers: []
---
server_groups: []
