# `observe` writes nothing, and can run beside an unmodified Deckhouse.
# `write` replaces Deckhouse's own status writer. Read docs/install.md before you use it.
mode: observe

image:
  repository: nodegroup-status
  # If the tag is empty, the chart's appVersion is used.
  tag: ""
  pullSecrets: []

# `auto` detects a setting from the cluster. `helm template` cannot do that, so set the next three values when you
# use it. In `write` mode, it fails unless `mcm` and `capi` are set.
# auto, "on" or "off"
mcm: auto
# auto, v1beta1, v1beta2 or "off"
capi: auto
# auto, deckhouse, prometheus-operator or none
monitoring: auto
# Extra labels on the PodMonitor and the PrometheusRule, for a Prometheus that selects them by label.
monitoringLabels: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  # This is enough for 5,000 nodes; see docs/performance.md.
  limits: {memory: 1536Mi}

# The hook is needed most when worker nodes are failing, so it has a high priority and can run on the control plane.
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  - {key: node-role.kubernetes.io/master, effect: NoSchedule}
