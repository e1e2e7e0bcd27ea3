formatVersion: 1
cluster: {context: kubernetes-admin@kubernetes}
events: []
