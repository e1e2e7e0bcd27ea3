apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: md-0
  namespace: tenant
spec: {clusterName: lab, replicas: 0}
