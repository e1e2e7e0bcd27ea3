# `observe` writes nothing, and runs beside a stock Deckhouse. `write` takes the status over: read docs/install.md first.
mode: observe

image:
  repository: nodegroup-status
  # Empty is the chart's appVersion.
  tag: ""
  pullSecrets: []

# `auto` asks the cluster. `helm template` cannot, so set these for it; in `write` mode you must.
# auto, "on" or "off"
mcm: auto
# auto, v1beta1, v1beta2 or "off"
capi: auto
# auto, deckhouse, prometheus-operator or none
monitoring: auto
# On the PodMonitor and the PrometheusRule, for a Prometheus that selects them by label.
monitoringLabels: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  # Enough for 5,000 nodes; see docs/performance.md.
  limits: {memory: 1536Mi}

# It matters most when the worker nodes are failing.
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  - {key: node-role.kubernetes.io/master, effect: NoSchedule}
