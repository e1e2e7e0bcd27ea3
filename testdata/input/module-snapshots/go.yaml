040-node-manager/hooks/update_node_group_status.go:
  ngs: {snapshot: [{filterResult: {Name: edge}}]}
