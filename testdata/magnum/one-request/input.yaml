uuid: aaaaaaaa-0000-4000-8000-000000000000
name: workers
cluster_id: cccccccc-0000-4000-8000-000000000000
role: worker
stack_id: s
status: UPDATE_COMPLETE
node_count: 3
min_node_count: 1
max_node_count: 8
---
stack:
  id: sm
  parent: s
  stack_name: s-kube_minions-x
  outputs:
    - {output_key: refs_map, output_value: {"0": "5e000000-0000-4000-8000-000000000000", "1": "arn:openstack:heat::x", "2": "5e000000-0000-4000-8000-000000000002"}}
---
resources:
  - {stack_name: s-kube_minions-x, resource_name: "0", resource_status: CREATE_COMPLETE, physical_resource_id: s0}
  - {stack_name: s-kube_minions-x, resource_name: "1", resource_status: CREATE_COMPLETE, physical_resource_id: s1}
  - {stack_name: s-kube_minions-x-1-x, resource_name: kube-minion, resource_status: CREATE_COMPLETE, physical_resource_id: "5e000000-0000-4000-8000-000000000001"}
  - {stack_name: s-kube_minions-x-1-x, resource_name: node_config_deployment, resource_status: CREATE_COMPLETE, physical_resource_id: d}
  - {stack_name: s-kube_minions-x, resource_name: "2", resource_status: CREATE_COMPLETE, physical_resource_id: s2}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec: {providerID: "openstack:///5e000000-0000-4000-8000-000000000001"}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-2}
spec: {providerID: "openstack:///5e000000-0000-4000-8000-000000000002"}
status: {conditions: [{type: Ready, status: "True"}]}
