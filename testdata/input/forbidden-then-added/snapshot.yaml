unknown: {nodes: listing is forbidden}
configuration_checksums_secret: []
ngs:
  - {metadata: {name: edge}, spec: {nodeType: Static}}
