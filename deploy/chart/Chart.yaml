apiVersion: v2
name: nodegroup-status
description: Metrics and alerts that say why a node group is unhealthy, on any cluster
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.24.0-0"
