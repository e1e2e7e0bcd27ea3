nodes:
  - metadata: {name: old-2, creationTimestamp: "2026-11-01T00:00:00Z", labels: {cloud.google.com/gke-nodepool: web}}
    status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.33.9-gke.100}}
  - metadata: {name: new-0, creationTimestamp: "2026-12-25T08:45:00Z", labels: {cloud.google.com/gke-nodepool: web}}
    status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.2-gke.50}}
