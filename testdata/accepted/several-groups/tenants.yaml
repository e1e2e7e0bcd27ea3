apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: workers, namespace: one}
spec: {replicas: 0, clusterName: lab, paused: true}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: workers, namespace: two}
spec: {replicas: 0, clusterName: lab, paused: true}
