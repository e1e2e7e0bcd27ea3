ngs:
  - {metadata: {name: disk}, spec: {nodeType: CloudPermanent}, status: {}}
  - {metadata: {name: old}, spec: {nodeType: CloudPermanent}, status: {}}
  - {metadata: {name: spot}, spec: {nodeType: CloudPermanent}, status: {}}
nodes:
  - metadata: {name: disk-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: disk}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}, {type: DiskPressure, status: "True", message: kubelet has disk pressure, lastTransitionTime: "2026-12-25T08:45:00Z"}]}
  - metadata: {name: disk-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: disk}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}, {type: KernelDeadlock, status: "True"}]}
  - metadata: {name: disk-2, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: disk}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}, {type: EtcdIsVoter, status: "True"}]}
  - metadata: {name: old-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: old}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}], nodeInfo: {kubeletVersion: v1.30.9}}
  - metadata: {name: old-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: old}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}], nodeInfo: {kubeletVersion: v1.32.1}}
  - metadata: {name: spot-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: spot, node.deckhouse.io/termination-in-progress: "true"}, annotations: {}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
mds: []
instances: []
capi_mds: []
capi_instances: []
