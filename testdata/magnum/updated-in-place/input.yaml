uuid: aaaaaaaa-0000-4000-8000-000000000000
name: workers
cluster_id: cccccccc-0000-4000-8000-000000000000
role: worker
stack_id: s
status: UPDATE_COMPLETE
node_count: 2
min_node_count: 1
max_node_count: 8
---
stack:
  id: sm
  parent: s
  stack_name: s-kube_minions-x
  outputs:
    - {output_key: refs_map, output_value: {"0": "5e000000-0000-4000-8000-000000000000", "1": "5e000000-0000-4000-8000-000000000001"}}
---
resources:
  - {stack_name: s-kube_minions-x, resource_name: "0", resource_status: UPDATE_IN_PROGRESS, physical_resource_id: s0}
  - {stack_name: s-kube_minions-x-0-x, resource_name: kube-minion, resource_status: UPDATE_COMPLETE, physical_resource_id: "5e000000-0000-4000-8000-000000000000"}
  - {stack_name: s-kube_minions-x-0-x, resource_name: node_config_deployment, resource_status: UPDATE_IN_PROGRESS, physical_resource_id: d}
  - {stack_name: s-kube_minions-x, resource_name: "1", resource_status: UPDATE_IN_PROGRESS, physical_resource_id: s1}
  - {stack_name: s-kube_minions-x-1-x, resource_name: kube-minion, resource_status: CREATE_COMPLETE, physical_resource_id: "5e000000-0000-4000-8000-000000000001"}
  - {stack_name: s-kube_minions-x-1-x, resource_name: node_config_deployment, resource_status: CREATE_IN_PROGRESS, physical_resource_id: d}
