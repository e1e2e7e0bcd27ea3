apiVersion: v1
kind: ConfigMap
metadata: {name: nodegroup-status-vsphere-pool, labels: {app.kubernetes.io/managed-by: nodegroup-status}}
data: {source: vsphere, group: pool, status: '{"nodes": 2}'}
---
groups: {editors: [ann, bo], viewers: {nodes: 3}}
