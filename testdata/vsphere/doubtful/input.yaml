secret: canary
minNode: 0
maxNode: 5
default-machine: small
machines: {small: {vcpus: 2, memsize: 2048, disksize: 10240}}
vmware: {default: {password: canary, template-name: ubuntu}}
---
nodedefs: [{nodeGroupID: pool, maxSize: 5}]
groups:
  pool:
    service: canary
    status: 1
    minSize: 0
    maxSize: 5
    nodes: {a: {index: 1, type: 1, vm-uuid: uuid-1}, b: {index: 2, type: 1, vm-uuid: uuid-2}}
---
apiVersion: v1
kind: Node
metadata: {name: laptop}
status: {conditions: [{type: Ready, status: "True"}]}
