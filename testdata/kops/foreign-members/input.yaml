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
  - {id: id-1, name: nodes-r1, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-1-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: old, name: nodes-2-demo, status: ACTIVE, metadata: {k8s: demo}}
  - {id: big, name: nodes-big-rbig, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes-big, KopsName: nodes-big-1-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: other, name: nodes-rother, status: ACTIVE, metadata: {k8s: other, KopsInstanceGroup: nodes, KopsName: nodes-3-other, ig_generation: "1", cluster_generation: "0"}}
---
server_groups: [{id: sg, name: demo-nodes, policies: [anti-affinity], members: [id-1, old, big, other]}]
