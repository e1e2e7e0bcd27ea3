collectedAt: "2026-12-25T08:20:00Z"
unknown: {nodes: the API server failed to list them}
ngs:
  - {metadata: {name: web}, spec: {nodeType: Static}}
