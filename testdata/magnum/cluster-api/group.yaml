uuid: 22222222-2222-4222-8222-222222222222
name: default-worker
role: worker
cluster_id: 11111111-1111-4111-8111-111111111111
stack_id: null
status: UPDATE_COMPLETE
node_count: 2
min_node_count: 1
max_node_count: 5
labels: {kube_tag: v1.32.4}
