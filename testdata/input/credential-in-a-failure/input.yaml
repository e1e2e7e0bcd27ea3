apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: u}
spec: {nodeType: CloudEphemeral, cloudInstances: {maxPerZone: 4, zones: [a]}}
status: {conditions: [{type: Error, status: "True", message: "Post https://admin:canary@vc.example/sdk: EOF"}]}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: worker-a, labels: {node-group: worker}}
status: {failedMachines: [{name: m1, lastOperation: {description: kubeadm join 192.0.2.1:6443 --token canary.canarycanarycana failed}}]}
