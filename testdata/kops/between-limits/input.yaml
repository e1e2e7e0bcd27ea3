apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, generation: 1, labels: {kops.k8s.io/cluster: demo}}
spec: {role: Node, minSize: 1, maxSize: 5}
---
servers:
  - {id: id-1, name: nodes-r1, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-1-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-2, name: nodes-r2, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-2-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-3, name: nodes-r3, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-3-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-4, name: nodes-r4, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-4-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-5, name: nodes-r5, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-5-demo, ig_generation: "1", cluster_generation: "0"}}
---
server_groups:
  - {id: sg, name: demo-nodes, policies: [anti-affinity], members: [id-1, id-2, id-3, id-4, id-5]}
