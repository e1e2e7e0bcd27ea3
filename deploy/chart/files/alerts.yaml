# Prometheus rules. An alert's `for` clock restarts whenever its labels change. So `max by` drops the labels of the
# operator's pod, and the cause is in the alert's text and not in a label.
# Deckhouse ranks alerts by `severity_level`, from 1 (worst) to 9.
groups:
  - name: nodegroup-status
    rules:
      # The `Ready` condition is also False in a normal rollout, and while a node is cordoned for maintenance. The
      # finding is an error only if neither accounts for the missing nodes.
      - alert: NodeGroupNotReady
        expr: max by (node_group, source) (d8_node_group_status_finding{code="NotReady", severity="error"}) == 1
        for: 15m
        labels: {severity: critical, severity_level: "4"}
        annotations:
          summary: >-
            Node group {{ $labels.node_group }} has fewer usable nodes than it requires.
            {{- range printf "max by (class) (d8_node_group_status_machine_failures{node_group=%q, source=%q, class!='Placeholder'})" $labels.node_group $labels.source | query | sortByLabel "class" }} {{ .Labels.class }}.{{ end }}
            {{- range printf "max by (code) (d8_node_group_status_finding{node_group=%q, source=%q, code!~'NotReady|MachineFailure'})" $labels.node_group $labels.source | query | sortByLabel "code" }} {{ .Labels.code }}.{{ end }}
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      - alert: NodeGroupInError
        expr: max by (node_group, source) (d8_node_group_status_condition{type="Error"}) == 1
        for: 20m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: >-
            Node group {{ $labels.node_group }} reports an error.
            {{- range printf "max by (class) (d8_node_group_status_machine_failures{node_group=%q, source=%q, class!='Placeholder'})" $labels.node_group $labels.source | query | sortByLabel "class" }} {{ .Labels.class }}.{{ end }}
            {{- range printf "max by (code) (d8_node_group_status_finding{node_group=%q, source=%q, code=~'GroupError|ErrorHeld|Frozen'})" $labels.node_group $labels.source | query | sortByLabel "code" }} {{ .Labels.code }}.{{ end }}
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      - alert: NodeGroupStuckScaling
        expr: max by (node_group, source) (d8_node_group_status_condition{type="Scaling"}) == 1
        for: 45m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: >-
            Node group {{ $labels.node_group }} has not reached its desired size.
            {{- range printf "max by (class) (d8_node_group_status_machine_failures{node_group=%q, source=%q, class!='Placeholder'})" $labels.node_group $labels.source | query | sortByLabel "class" }} {{ .Labels.class }}.{{ end }}
            {{- range printf "max by (code) (d8_node_group_status_finding{node_group=%q, source=%q, code!~'NotReady|MachineFailure'})" $labels.node_group $labels.source | query | sortByLabel "code" }} {{ .Labels.code }}.{{ end }}
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      - alert: NodeGroupStatusSkipped
        expr: max by (node_group, source) (d8_node_group_status_skipped) == 1
        for: 10m
        labels: {severity: warning, severity_level: "7"}
        annotations:
          summary: Node group {{ $labels.node_group }} has a status that is no longer kept up to date.
          description: The operator's log says what input is missing or unreadable.
      - alert: NodeGroupZoneDown
        expr: count(max by (node_group, source) (d8_node_group_status_finding{code="ZoneDown"}))
        for: 5m
        labels: {severity: critical, severity_level: "3"}
        annotations:
          summary: A zone is down, and {{ $value }} of the node groups have nodes in it.
          description: Run `nodegroup-status collect | nodegroup-status explain`, which names the zone first.
      - alert: NodeGroupRolloutBlocked
        expr: max by (node_group, source) (d8_node_group_status_finding{code="RolloutBlocked"}) == 1
        for: 1h
        labels: {severity: warning, severity_level: "8"}
        annotations:
          summary: The update of node group {{ $labels.node_group }} is waiting for a person, a disruption window or an unhealthy node.
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`. It shows whether the update can safely continue, and how.
      # A zone that is down already pages, so the errors that it causes in its groups do not page again.
      - alert: NodeGroupDegraded
        expr: >-
          max by (node_group, source, code) (d8_node_group_status_finding{severity="error", code=~"ControlPlaneUnhealthy|NodesUnusable|NodesUnhealthy"}) == 1
          unless on (node_group, source) d8_node_group_status_finding{code="ZoneDown"}
        for: 15m
        labels: {severity: critical, severity_level: "4"}
        annotations:
          summary: Node group {{ $labels.node_group }} has lost a control-plane node, or the use of at least half of its nodes ({{ $labels.code }}).
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      # Each finding that is left out here has an alert of its own above.
      - alert: NodeGroupUnwell
        expr: >-
          max by (node_group, source, code) (
            d8_node_group_status_finding{code!~"MachineFailure|GroupError|ErrorHeld|ZoneDown|RolloutBlocked|SharedFailure|InputIncomplete"}
            unless d8_node_group_status_finding{severity="error", code=~"NotReady|ControlPlaneUnhealthy|NodesUnusable|NodesUnhealthy"}
          ) == 1
        for: 15m
        labels: {severity: warning, severity_level: "7"}
        annotations:
          summary: Node group {{ $labels.node_group }} has the problem {{ $labels.code }}.
          description: Run `nodegroup-status collect | nodegroup-status explain -g {{ $labels.node_group }}`.
      - alert: NodeGroupStatusStopped
        expr: time() - max by (source) (d8_node_group_status_last_run_timestamp_seconds) > 600 or absent(d8_node_group_status_last_run_timestamp_seconds)
        for: 10m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: The nodegroup-status hook has stopped, or is not scraped, so no other node group alert can be trusted.
          description: Run `kubectl get pods -A -l app.kubernetes.io/name=nodegroup-status`, and read that pod's log.
      # When the operator's watches fail, the hook keeps running on a frozen cache. The two counters below are on
      # /metrics, not /metrics/hooks. A watch that cannot reconnect counts only as a failed request, and the prefix of
      # that counter's name depends on the operator.
      - alert: NodeGroupStatusBlind
        expr: >-
          max by (source) (d8_node_group_status_last_run_timestamp_seconds and on (instance) (
            rate(shell_operator_kubernetes_client_watch_errors_total{error_type!="expired"}[5m]) > 0
            or rate({__name__=~".*kubernetes_client_request_result_total", code="<error>"}[5m]) > 0
          ))
        for: 10m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: The nodegroup-status hook cannot watch the cluster, so its metrics are frozen and no other node group alert can be trusted.
          description: Run `kubectl get pods -A -l app.kubernetes.io/name=nodegroup-status`, and read that pod's log.
      # The gauge drops to 0 for a moment whenever we write, which `max_over_time` hides. It also stays 1 for 5 minutes
      # after a takeover, so `for` is longer than that.
      - alert: NodeGroupStatusTwoWriters
        expr: max by (source, manager) (max_over_time(d8_node_group_status_other_writer[3m])) == 1
        for: 10m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: '{{ $labels.manager }} still writes the status of NodeGroups, so nodegroup-status does not write it.'
          description: Set the mode of nodegroup-status to observe, or finish the takeover that docs/install.md describes.
