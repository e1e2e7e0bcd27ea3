ngs:
  - {metadata: {name: a-provider}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 1, zones: [a]}}, status: {}}
  - {metadata: {name: b-reason}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 1, zones: [a]}}, status: {}}
  - {metadata: {name: c-waiting}, spec: {nodeType: Static, staticInstances: {count: 1}}, status: {}}
  - {metadata: {name: d-volumes}, spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 0, maxPerZone: 1, zones: [a]}}, status: {}}
nodes:
  []
mds: []
instances: []
capi_mds: []
capi_instances:
  - metadata: {name: a-0, labels: {node-group: a-provider}, creationTimestamp: "2026-12-25T09:00:00Z"}
    spec: {infrastructureRef: {kind: ZvirtMachine, name: vm-0}}
    status: {}
  - metadata: {name: b-0, labels: {node-group: b-reason}, creationTimestamp: "2026-12-25T09:00:00Z"}
    spec: {}
    status: {conditions: [{type: InfrastructureReady, status: "False", reason: PortCreateFailed, message: it went wrong}]}
  - metadata: {name: c-0, labels: {node-group: c-waiting}, creationTimestamp: "2026-12-25T09:00:00Z"}
    spec: {}
    status: {conditions: [{type: InfrastructureReady, status: "False", severity: Info, message: No available StaticInstance}]}
  - metadata: {name: d-0, labels: {node-group: d-volumes}, creationTimestamp: "2026-12-25T09:00:00Z", deletionTimestamp: "2026-12-25T08:30:00Z"}
    spec: {}
    status: {conditions: [{type: Deleting, status: "True", reason: WaitingForVolumeDetach, message: pvc-1 is attached}]}
documents:
  - {apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: ZvirtMachine, metadata: {name: vm-0}, status: {conditions: [{type: VirtualMachineReady, status: "False", reason: VMError, message: quota exceeded for cpu}]}}
