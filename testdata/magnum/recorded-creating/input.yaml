apiVersion: v1
kind: Node
metadata: {name: node-0}
spec: {providerID: "openstack:///7e3a5663-ec3b-4f00-8a07-5872e45ae22e"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
