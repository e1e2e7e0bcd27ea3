apiVersion: v1
kind: Node
metadata: {name: node-0}
spec: {providerID: "openstack:///7e3a5663-ec3b-4f00-8a07-5872e45ae22e"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec: {providerID: "openstack:///17b45d09-c552-4dc9-a61a-e944d1bb791d"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
---
apiVersion: v1
kind: Node
metadata: {name: node-2}
spec: {providerID: "openstack:///b2701727-c4ee-4ed9-9feb-196ee2bd7a73"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
