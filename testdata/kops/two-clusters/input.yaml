kind: InstanceGroup
metadata: {name: nodes, labels: {kops.k8s.io/cluster: demo}}
spec: {role: Node, minSize: 0, maxSize: 0}
---
servers:
  - {id: id-stage, name: big-a, status: ACTIVE, metadata: {k8s: stage, KopsInstanceGroup: big, KopsName: big-1-stage}}
  - {id: id-demo, name: nodes-a, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-1-demo}}
server_groups: [{id: g, name: demo-nodes, policy: anti-affinity}]
