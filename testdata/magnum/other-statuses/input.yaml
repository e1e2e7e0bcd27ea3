uuid: aaaaaaaa-0000-4000-8000-000000000000
name: workers
cluster_id: cccccccc-0000-4000-8000-000000000000
role: worker
stack_id: s
status: UPDATE_COMPLETE
node_count: 4
min_node_count: 1
max_node_count: 8
---
stack:
  id: sm
  parent: s
  stack_name: s-kube_minions-x
  outputs:
    - {output_key: refs_map, output_value: {"1": "5e000000-0000-4000-8000-000000000001", "2": "5e000000-0000-4000-8000-000000000002", "3": "5e000000-0000-4000-8000-000000000003"}}
---
resources:
  - {stack_name: s-kube_minions-x, resource_name: "0", resource_status: DELETE_FAILED, physical_resource_id: s0, resource_status_reason: "It broke"}
  - {stack_name: s-kube_minions-x-0-x, resource_name: kube-minion, resource_status: CREATE_COMPLETE, physical_resource_id: "5e000000-0000-4000-8000-000000000000"}
  - {stack_name: s-kube_minions-x-0-x, resource_name: node_config_deployment, resource_status: CREATE_COMPLETE, physical_resource_id: d}
  - {stack_name: s-kube_minions-x, resource_name: "1", resource_status: CHECK_FAILED, physical_resource_id: s1, resource_status_reason: "It broke"}
  - {stack_name: s-kube_minions-x, resource_name: "2", resource_status: RESUME_COMPLETE, physical_resource_id: s2}
  - {stack_name: s-kube_minions-x, resource_name: "3", resource_status: SUSPEND_COMPLETE, physical_resource_id: s3}
