ngs:
  - {metadata: {name: db}, spec: {nodeType: CloudPermanent}, status: {}}
  - {metadata: {name: web}, spec: {nodeType: CloudPermanent}, status: {}}
nodes:
  - metadata: {name: db-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: db}, annotations: {update.node.deckhouse.io/approved: "", update.node.deckhouse.io/disruption-required: "", update.node.deckhouse.io/draining: bashible}}
    spec: {unschedulable: true}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
  - metadata: {name: web-0, creationTimestamp: "2026-12-25T07:00:00Z", labels: {node.deckhouse.io/group: web}, annotations: {update.node.deckhouse.io/approved: ""}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
mds: []
instances: []
capi_mds: []
capi_instances: []
cluster_events:
  - {metadata: {name: db-0.1}, type: Warning, reason: DrainFailed, message: "drain timeout", involvedObject: {kind: Node, name: db-0}, eventTime: "2026-12-25T08:55:00Z"}
  - {metadata: {name: web-0.1}, type: Warning, reason: BashibleStepFailed, message: "E: Unable to locate package jq", involvedObject: {kind: Node, name: web-0}, eventTime: "2026-12-25T08:55:00Z"}
pods:
  - {metadata: {name: pg-0, namespace: shop, labels: {app: pg}}, spec: {nodeName: db-0, containers: [{args: [canary]}]}}
  - {metadata: {name: cache-0, namespace: shop, labels: {app: cache}}, spec: {nodeName: db-0}}
  - {metadata: {name: odd}, spec: {nodeName: [db-0]}}
pod_disruption_budgets:
  - {metadata: {name: pg, namespace: shop}, spec: {selector: {matchLabels: {app: pg}}}, status: {disruptionsAllowed: 0}}
