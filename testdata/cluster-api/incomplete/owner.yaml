apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: md-0
  namespace: tenant
spec: {clusterName: lab, replicas: 1}
status:
  replicas: 1
  readyReplicas: 1
  upToDateReplicas: 1
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: md-0
  namespace: other
spec: {clusterName: lab, replicas: 0}
