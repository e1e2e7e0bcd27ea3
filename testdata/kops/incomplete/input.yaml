apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo.k8s.local}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, generation: 1, labels: {kops.k8s.io/cluster: demo.k8s.local}}
spec: {role: Node, minSize: 4, maxSize: 4}
