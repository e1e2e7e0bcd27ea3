apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: labelled, labels: {node-group: missing}}
spec: {replicas: 1}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: unlabelled}
spec: {replicas: 1}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: cluster-api, labels: {node-group: worker}}
spec: {replicas: 1}
