apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, generation: 1, labels: {kops.k8s.io/cluster: demo}}
spec: {role: Node, minSize: 2, maxSize: 2}
---
servers:
  - {id: other, name: other-rother, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: other, KopsName: other-1-demo, ig_generation: "1", cluster_generation: "0"}}
---
server_groups: [{id: sg, name: demo-nodes, policy: anti-affinity, members: [id-1, id-2]}]
