apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, labels: {kops.k8s.io/cluster: demo}}
spec: {role: Node, minSize: 1, maxSize: 1}
---
servers:
  - {id: id-1, name: nodes-1-demo, status: ERROR, fault: {message: No valid host was found.}, metadata: {k8s: demo, KopsInstanceGroup: nodes}}
---
server_groups:
  - {id: sg, name: demo-nodes, policies: [anti-affinity], members: [id-1]}
