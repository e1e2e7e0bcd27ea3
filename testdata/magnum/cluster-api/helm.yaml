uuid: 22222222-2222-4222-8222-222222222222
name: GPU_large
role: worker
cluster_id: 11111111-1111-4111-8111-111111111111
stack_id: null
status: UPDATE_COMPLETE
node_count: 3
min_node_count: 1
max_node_count: 5
labels: {}
---
apiVersion: v1
kind: Node
metadata: {name: node-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {capi.stackhpc.com/node-group: gpu-large}, uid: uid-0}
spec: {providerID: "openstack:///aaaaaaaa-0000-4000-8000-000000000000"}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]
---
apiVersion: v1
kind: Node
metadata: {name: node-1, creationTimestamp: "2026-12-25T07:00:00Z", labels: {capi.stackhpc.com/node-group: gpu-large}, uid: uid-1}
spec: {providerID: "openstack:///aaaaaaaa-0000-4000-8000-000000000001"}
status:
  nodeInfo: {kubeletVersion: v1.32.4}
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-25T08:00:00Z"}]
