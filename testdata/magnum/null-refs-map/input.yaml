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
  outputs: [{output_key: refs_map, output_value: null}]
---
resources:
  - {stack_name: s-kube_minions-x, resource_name: "0", resource_status: CREATE_COMPLETE, physical_resource_id: s0}
  - {stack_name: s-kube_minions-x-0-x, resource_name: kube-minion, resource_status: CREATE_COMPLETE, physical_resource_id: "5e000000-0000-4000-8000-000000000000"}
  - {stack_name: s-kube_minions-x-0-x, resource_name: node_config_deployment, resource_status: CREATE_COMPLETE, physical_resource_id: d}
---
uuid: baaaaaaa-0000-4000-8000-000000000000
name: others
cluster_id: cccccccc-0000-4000-8000-000000000000
role: worker
stack_id: t
status: UPDATE_COMPLETE
node_count: 2
min_node_count: 1
max_node_count: 8
---
stack:
  id: tm
  parent: t
  stack_name: t-kube_minions-x
  outputs: [{output_key: refs_map, output_value: {"1": "5e000000-0000-4000-8000-000000000001", "2": null}}]
---
resources:
  - {stack_name: t-kube_minions-x, resource_name: "1", resource_status: CREATE_COMPLETE, physical_resource_id: t1}
  - {stack_name: t-kube_minions-x, resource_name: "2", resource_status: INIT_COMPLETE, physical_resource_id: t2}
