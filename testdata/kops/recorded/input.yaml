apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo.k8s.local}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, generation: 1, labels: {kops.k8s.io/cluster: demo.k8s.local}}
spec: {role: Node, minSize: 4, maxSize: 4}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes-big
  generation: 1
  labels: {kops.k8s.io/cluster: demo.k8s.local}
  annotations: {openstack.kops.io/serverGroupAffinity: soft-anti-affinity}
spec: {role: Node, minSize: 1, maxSize: 1}
---
apiVersion: v1
kind: Node
metadata: {name: node-c5a6}
spec: {providerID: "openstack:///c5a60ece-36be-47f3-bab4-c54d26e36bf9"}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-0be7}
spec: {providerID: "openstack:///0be79592-cf75-4c15-b291-8e12df09e0f6"}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-6047}
spec: {providerID: "openstack:///6047baea-fc39-4138-ab70-5a1a9bde2467"}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-a44d}
spec: {providerID: "openstack:///a44d1d6a-8dd4-4757-a157-19db2689e3ba"}
status: {conditions: [{type: Ready, status: "True"}]}
