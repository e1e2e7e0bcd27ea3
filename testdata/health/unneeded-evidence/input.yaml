kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: web-0, labels: {eks.amazonaws.com/nodegroup: web}, creationTimestamp: "2026-12-20T08:00:00Z"}
  status: {conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: report, namespace: shop}
  spec: {nodeName: web-0}
  status: {phase: Succeeded}
- apiVersion: v1
  kind: Event
  metadata: {name: a, namespace: shop}
  involvedObject: {kind: Pod, name: report, namespace: shop}
  type: Warning
  reason: Unhealthy
  message: "Readiness probe failed: canary"
