# Prometheus rules. `max by` keeps an alert's clock running when the operator's pod is replaced.
groups:
  - name: nodegroup-status
    rules:
      - alert: NodeGroupNotReady
        expr: max by (node_group, source) (d8_node_group_status_condition{type="Ready"}) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Node group {{ $labels.node_group }} has fewer usable nodes than it requires.
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      - alert: NodeGroupInError
        expr: max by (node_group, source) (d8_node_group_status_condition{type="Error"}) == 1
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Node group {{ $labels.node_group }} reports an error.
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      - alert: NodeGroupStuckScaling
        expr: max by (node_group, source) (d8_node_group_status_condition{type="Scaling"}) == 1
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: Node group {{ $labels.node_group }} has not reached its desired size.
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      - alert: NodeGroupStatusSkipped
        expr: max by (node_group, source) (d8_node_group_status_skipped) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Node group {{ $labels.node_group }} has a status that is no longer kept up to date.
          description: The operator's log says what input is missing or unreadable.
