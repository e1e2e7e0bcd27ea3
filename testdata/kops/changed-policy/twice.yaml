server_groups: [{id: other, name: demo-nodes, policies: [affinity]}]
