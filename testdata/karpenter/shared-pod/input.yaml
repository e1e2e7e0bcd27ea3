apiVersion: karpenter.sh/v1
kind: NodePoolList
items:
  - metadata: {name: on-demand}
  - metadata: {name: spot}
  - metadata: {name: tainted}
    spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}
---
apiVersion: karpenter.sh/v1
kind: NodeClaimList
items: []
---
apiVersion: v1
kind: NodeList
items: []
---
apiVersion: v1
kind: Pod
metadata: {name: web-0, namespace: shop, creationTimestamp: "2026-12-25T09:05:30Z"}
spec: {containers: [{name: web}]}
status:
  phase: Pending
  conditions:
    - {type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes available to schedule pods, lastTransitionTime: "2026-12-25T09:05:30Z"}
