secret: canary
minNode: 0
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware:
  default:
    password: canary
    template-name: ubuntu
    network:
      interfaces:
        - {network: lan, dhcp: false, use-dhcp-routes: true, address: "192.0.2.10", netmask: "255.255.255.0", gateway: "192.0.2.1", routes: [{to: "10.0.0.0/8", via: "192.0.2.2", metric: 5}]}
nodeLabels: {team: "o'neil $(id)"}
maxNode-per-cycle: 2
---
apiVersion: v1
kind: Node
metadata:
  name: pool-autoscaled-01
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "2"
    cluster.autoscaler.nodegroup/autoprovision: "true"
    cluster.autoscaler.nodegroup/managed: "false"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "false"
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
