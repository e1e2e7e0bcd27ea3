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
        - {network: lan, dhcp: false, use-dhcp-routes: true, address: "192.0.2.253", netmask: "255.255.255.0", gateway: "192.0.2.1", routes: [{to: "10.0.0.0/8", via: "192.0.2.2", metric: 5}]}
---
apiVersion: v1
kind: Node
metadata:
  name: first
  labels: {node-role.kubernetes.io/master: ""}
  annotations:
    cluster.autoscaler.nodegroup/name: pool
    cluster.autoscaler.nodegroup/node-index: "0"
    cluster.autoscaler.nodegroup/autoprovision: "false"
    cluster.autoscaler.nodegroup/managed: "false"
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
status:
  conditions: [{type: Ready, status: "True"}]
  capacity: {cpu: "2", memory: "2Gi", ephemeral-storage: "20Gi"}
