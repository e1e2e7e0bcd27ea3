apiVersion: v1
kind: Node
metadata:
  name: a-0
  labels: {worker.gardener.cloud/pool: a}
spec: {unschedulable: true}
status:
  conditions: [{type: Ready, status: "True"}, {type: Terminating, status: "True", reason: ScaleDown}]
---
apiVersion: v1
kind: Node
metadata:
  name: b-0
  labels: {worker.gardener.cloud/pool: b}
  annotations: {machineconfiguration.openshift.io/state: Working}
spec: {unschedulable: true}
status:
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: c-0
  labels: {worker.gardener.cloud/pool: c}
  annotations: {machineconfiguration.openshift.io/state: Done}
spec: {unschedulable: true}
status:
  conditions: [{type: Ready, status: "True"}]
