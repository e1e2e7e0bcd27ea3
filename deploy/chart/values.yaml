# `observe` runs the exporter, which works on any cluster and writes nothing.
# `write` runs the hooks under shell-operator, which store each group's status. Read docs/hook.md before you use it.
mode: observe

image:
  repository: nodegroup-status
  # An empty tag stands for the chart's appVersion. The Magnum and kOps hooks add `-openstack` to that, and `observe`
  # adds `-exporter` if the repository is the one that the chart was published with.
  tag: ""
  pullSecrets: []

# What scrapes the metrics and loads the alerts: auto, deckhouse, prometheus-operator or none. `helm template` cannot ask
# the cluster, so there `auto` means `none`, which leaves only the prometheus.io annotations.
monitoring: auto
# Extra labels on the PodMonitor and the rules, for a Prometheus that selects them by label.
monitoringLabels: {}

# Known findings that fire no alert; see docs/accept.md. For example:
# - {group: gpu, code: MachineFailure, until: 2027-01-05, reason: quota request is open}
accept: []
# The name by which the `cluster` key of those entries refers to this cluster.
clusterName: ""

# The next two values are for `observe`.
# The label that groups the Nodes which no known system manages; see docs/labels.md.
groupLabel: ""
# Whether Deckhouse's zone Secret may be read. It also holds the cloud's credentials; see docs/install.md.
zoneSecret: true

# The next four values are for `write`.
# The hooks to run: any of deckhouse, magnum, kops and vsphere.
sources: [deckhouse]
# Whether Deckhouse has machine-controller-manager (auto, "on" or "off"), and which version of Cluster API it has
# (auto, v1beta1, v1beta2 or "off"). With `helm template`, set both.
mcm: auto
capi: auto
# The objects that you create in the release's namespace for the other hooks. Each source's page says what they hold.
sourceObjects:
  openstackSecret: openstack
  kopsConfigMap: kops
  vsphereSecret: autoscaler

# More environment variables for the container, by name; see docs/hook.md. Put a number, "on" and "off" in quotes.
env: {}
# More annotations on the Pod, for a scraper that needs its own.
podAnnotations: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  # For 5,000 nodes, `write` needs this limit, and `observe` needs 64 MiB; see docs/performance.md.
  limits: {memory: 1536Mi}

# The Pod is needed most when worker nodes are failing, so it has a high priority and can run on the control plane.
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  - {key: node-role.kubernetes.io/master, effect: NoSchedule}
