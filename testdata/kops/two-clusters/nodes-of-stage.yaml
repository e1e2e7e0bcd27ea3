kind: Node
metadata: {name: big-a, uid: uid-a}
spec: {providerID: "openstack:///id-stage"}
status: {conditions: [{type: Ready, status: "True"}]}
