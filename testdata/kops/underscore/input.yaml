apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: My_nodes.a, generation: 1, labels: {kops.k8s.io/cluster: demo}}
spec: {role: Node, minSize: 1, maxSize: 1}
---
servers:
  - {id: id-1, name: My_nodes.a-r1, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: My_nodes.a, KopsName: my-nodes-a-1-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-2, name: My_nodes.a-r2, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: My_nodes.a, KopsName: my-nodes-a-2-demo, ig_generation: "1", cluster_generation: "0"}}
---
server_groups: [{id: sg, name: demo-My_nodes.a, policies: [anti-affinity], members: [id-1, id-2]}]
