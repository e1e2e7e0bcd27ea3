apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: desired, uid: uid-desired}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 2, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata:
  name: d
  labels: {node.deckhouse.io/group: desired}
  annotations: {update.node.deckhouse.io/waiting-for-approval: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: manual, uid: uid-manual}
spec:
  nodeType: CloudEphemeral
  disruptions: {approvalMode: Manual}
  cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}
---
apiVersion: v1
kind: Node
metadata:
  name: m
  labels: {node.deckhouse.io/group: manual}
  annotations: {update.node.deckhouse.io/approved: "", update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: not-ready, uid: uid-not-ready}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata:
  name: "n"
  labels: {node.deckhouse.io/group: not-ready}
  annotations: {update.node.deckhouse.io/waiting-for-approval: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: down, labels: {node.deckhouse.io/group: not-ready}}
status: {conditions: [{type: Ready, status: "False"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: room, uid: uid-room}
spec:
  nodeType: CloudEphemeral
  update: {maxConcurrent: "100%"}
  cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}
---
apiVersion: v1
kind: Node
metadata:
  name: r1
  labels: {node.deckhouse.io/group: room}
  annotations: {update.node.deckhouse.io/approved: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: r2
  labels: {node.deckhouse.io/group: room}
  annotations: {update.node.deckhouse.io/waiting-for-approval: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: slots, uid: uid-slots}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: v1
kind: Node
metadata:
  name: s1
  labels: {node.deckhouse.io/group: slots}
  annotations: {update.node.deckhouse.io/approved: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: s2
  labels: {node.deckhouse.io/group: slots}
  annotations: {update.node.deckhouse.io/waiting-for-approval: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: window, uid: uid-window}
spec:
  nodeType: CloudEphemeral
  disruptions: {automatic: {windows: [{from: "8:00", to: "10:00", days: [Sat]}]}}
  cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}
---
apiVersion: v1
kind: Node
metadata:
  name: w
  labels: {node.deckhouse.io/group: window}
  annotations: {update.node.deckhouse.io/approved: "", update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: window-open, uid: uid-window-open}
spec:
  nodeType: CloudEphemeral
  disruptions: {automatic: {windows: [{from: "8:00", to: "10:00", days: [Fri]}]}}
  cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}
---
apiVersion: v1
kind: Node
metadata:
  name: o
  labels: {node.deckhouse.io/group: window-open}
  annotations: {update.node.deckhouse.io/approved: "", update.node.deckhouse.io/disruption-required: ""}
status: {conditions: [{type: Ready, status: "True"}]}
