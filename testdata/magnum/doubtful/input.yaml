apiVersion: v1
kind: Node
metadata: {name: six}
spec: {providerID: "openstack:///9dc7bd0a-267b-41e1-b661-fbeb207af0a5"}
status: {conditions: [{type: Ready, status: "True"}]}
