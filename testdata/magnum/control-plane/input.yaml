uuid: aaaaaaaa-0000-4000-8000-000000000000
name: workers
cluster_id: cccccccc-0000-4000-8000-000000000000
role: worker
stack_id: s
status: UPDATE_COMPLETE
node_count: 1
min_node_count: 1
max_node_count: 8
---
stack:
  id: sm
  parent: s
  stack_name: s-kube_minions-x
  outputs: [{output_key: refs_map, output_value: {"0": "5e000000-0000-4000-8000-000000000000"}}]
---
resources:
  - {stack_name: s-kube_minions-x, resource_name: "0", resource_status: CREATE_COMPLETE, physical_resource_id: s0}
---
apiVersion: v1
kind: Node
metadata: {name: node-0}
spec: {providerID: "openstack:///5e000000-0000-4000-8000-000000000000"}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: node-9
  labels: {node-role.kubernetes.io/control-plane: "", magnum.openstack.org/nodegroup: workers}
spec: {providerID: "openstack:///5e000000-0000-4000-8000-000000000009"}
status: {conditions: [{type: Ready, status: "True"}]}
