ngs:
  - {metadata: {name: fresh}, spec: {nodeType: CloudPermanent}, status: {conditions: [{type: Updating, status: "True", lastTransitionTime: "2026-12-25T08:50:00Z"}]}}
  - {metadata: {name: slow}, spec: {nodeType: CloudPermanent}, status: {conditions: [{type: Updating, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}}
nodes:
  - metadata: {name: fresh-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: fresh}, annotations: {update.node.deckhouse.io/approved: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
  - metadata: {name: fresh-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: fresh}, annotations: {update.node.deckhouse.io/waiting-for-approval: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
  - metadata: {name: slow-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: slow}, annotations: {update.node.deckhouse.io/approved: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
  - metadata: {name: slow-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: slow}, annotations: {update.node.deckhouse.io/waiting-for-approval: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
mds: []
instances: []
capi_mds: []
capi_instances: []
