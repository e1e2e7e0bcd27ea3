apiVersion: v1
kind: Node
metadata: {name: node-0}
spec: {providerID: "openstack:///7f5937db-65df-46f0-a031-ddd98087d222"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec: {providerID: "openstack:///076a351a-2d5b-4192-a9af-b9a89383e7f4"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
---
apiVersion: v1
kind: Node
metadata: {name: node-2}
spec: {providerID: "openstack:///350343c4-003f-41f9-93d0-3db2d87af627"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
---
apiVersion: v1
kind: Node
metadata: {name: node-4}
spec: {providerID: "openstack:///0d8ff7f6-ffcb-4c51-b7cb-cafef7f327df"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
---
apiVersion: v1
kind: Node
metadata: {name: node-5}
spec: {providerID: "openstack:///36cf066f-c98f-41eb-959c-0089c43dd4b2"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
---
apiVersion: v1
kind: Node
metadata: {name: node-6}
spec: {providerID: "openstack:///9dc7bd0a-267b-41e1-b661-fbeb207af0a5"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1}}
