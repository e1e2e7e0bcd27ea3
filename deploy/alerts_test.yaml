# promtool test rules deploy/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: NodeGroupNotReady fires for a group that stays so, and not for one that recovers
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="NotReady", severity="error", node_group="stays", source="deckhouse"}
        values: 1x60
      - series: d8_node_group_status_finding{code="NotReady", severity="error", node_group="recovers", source="deckhouse"}
        values: 1x5 stale
      - series: d8_node_group_status_finding{code="EmptyZone", severity="warning", node_group="stays", source="deckhouse"}
        values: 1x60
    alert_rule_test:
      - {alertname: NodeGroupNotReady, eval_time: 14m, exp_alerts: []}
      - alertname: NodeGroupNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {node_group: stays, source: deckhouse, severity: critical, severity_level: "4"}
            exp_annotations:
              summary: Node group stays has fewer usable nodes than it requires. EmptyZone.
              description: Run `nodegroup-status collect | nodegroup-status explain -g stays`.
  - name: A rollout below the minimum raises no alert, and a node that is cordoned for maintenance does not page
    interval: 1m
    input_series:
      - series: d8_node_group_status_condition{type="Ready", node_group="rolling", source="deckhouse"}
        values: 0x60
      - series: d8_node_group_status_condition{type="Ready", node_group="cordoned", source="deckhouse"}
        values: 0x60
      - series: d8_node_group_status_finding{code="NotReady", severity="warning", node_group="cordoned", source="deckhouse"}
        values: 1x60
    alert_rule_test:
      - {alertname: NodeGroupNotReady, eval_time: 50m, exp_alerts: []}
      - alertname: NodeGroupUnwell
        eval_time: 50m
        exp_alerts:
          - exp_labels: {node_group: cordoned, source: deckhouse, code: NotReady, severity: warning, severity_level: "7"}
            exp_annotations:
              summary: Node group cordoned has the problem NotReady.
              description: Run `nodegroup-status collect | nodegroup-status explain -g cordoned`.
  - name: NodeGroupDegraded pages for an error, unless the group's zone already pages
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="ControlPlaneUnhealthy", severity="error", node_group="master", source="deckhouse"}
        values: 1x60
      - series: d8_node_group_status_finding{code="NodesUnusable", severity="error", node_group="web", source="deckhouse"}
        values: 1x60
      - series: d8_node_group_status_finding{code="ZoneDown", severity="error", node_group="web", source="deckhouse"}
        values: 1x60
    alert_rule_test:
      - {alertname: NodeGroupDegraded, eval_time: 14m, exp_alerts: []}
      - {alertname: NodeGroupUnwell, eval_time: 16m, exp_alerts: []}
      - alertname: NodeGroupDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: {node_group: master, source: deckhouse, code: ControlPlaneUnhealthy, severity: critical, severity_level: "4"}
            exp_annotations:
              summary: Node group master has lost a control-plane node, or the use of at least half of its nodes (ControlPlaneUnhealthy).
              description: Run `nodegroup-status collect | nodegroup-status explain -g master`.
  - name: NodeGroupInError fires for a group that stays so, and not for one that recovers
    interval: 1m
    input_series:
      - series: d8_node_group_status_condition{type="Error", node_group="stays", source="deckhouse"}
        values: 1x60
      - series: d8_node_group_status_condition{type="Error", node_group="recovers", source="deckhouse"}
        values: 1x5 0x55
      - series: d8_node_group_status_machine_failures{class="Quota", node_group="stays", source="deckhouse"}
        values: 2x60
    alert_rule_test:
      - {alertname: NodeGroupInError, eval_time: 19m, exp_alerts: []}
      - alertname: NodeGroupInError
        eval_time: 21m
        exp_alerts:
          - exp_labels: {node_group: stays, source: deckhouse, severity: warning, severity_level: "6"}
            exp_annotations:
              summary: Node group stays reports an error. Quota.
              description: Run `nodegroup-status collect | nodegroup-status explain -g stays`.
  - name: NodeGroupStuckScaling fires for a group that stays so, and not for one that recovers
    interval: 1m
    input_series:
      - series: d8_node_group_status_condition{type="Scaling", node_group="stays", source="deckhouse"}
        values: 1x60
      - series: d8_node_group_status_condition{type="Scaling", node_group="recovers", source="deckhouse"}
        values: 1x5 0x55
    alert_rule_test:
      - {alertname: NodeGroupStuckScaling, eval_time: 44m, exp_alerts: []}
      - alertname: NodeGroupStuckScaling
        eval_time: 46m
        exp_alerts:
          - exp_labels: {node_group: stays, source: deckhouse, severity: warning, severity_level: "6"}
            exp_annotations:
              summary: Node group stays has not reached its desired size.
              description: Run `nodegroup-status collect | nodegroup-status explain -g stays`.
  - name: NodeGroupStatusSkipped fires for a group that stays so, and not for one that recovers
    interval: 1m
    input_series:
      - series: d8_node_group_status_skipped{node_group="stays", source="deckhouse"}
        values: 1x60
      - series: d8_node_group_status_skipped{node_group="recovers", source="deckhouse"}
        values: 1x5 0x55
    alert_rule_test:
      - {alertname: NodeGroupStatusSkipped, eval_time: 9m, exp_alerts: []}
      - alertname: NodeGroupStatusSkipped
        eval_time: 11m
        exp_alerts:
          - exp_labels: {node_group: stays, source: deckhouse, severity: warning, severity_level: "7"}
            exp_annotations:
              summary: Node group stays has a status that is no longer kept up to date.
              description: The operator's log says what input is missing or unreadable.
  - name: NodeGroupZoneDown waits, and then fires
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="ZoneDown", severity="warning", node_group="web", source="deckhouse"}
        values: 1x90
    alert_rule_test:
      - {alertname: NodeGroupZoneDown, eval_time: 4m, exp_alerts: []}
      - alertname: NodeGroupZoneDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, severity_level: "3"}
            exp_annotations:
              summary: A zone is down, and 1 of the node groups have nodes in it.
              description: Run `nodegroup-status collect | nodegroup-status explain`, which names the zone first.
  - name: NodeGroupRolloutBlocked waits, and then fires
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="RolloutBlocked", severity="warning", node_group="web", source="deckhouse"}
        values: 1x90
    alert_rule_test:
      - {alertname: NodeGroupRolloutBlocked, eval_time: 59m, exp_alerts: []}
      - alertname: NodeGroupRolloutBlocked
        eval_time: 61m
        exp_alerts:
          - exp_labels: {node_group: web, source: deckhouse, severity: warning, severity_level: "8"}
            exp_annotations:
              summary: The update of node group web is waiting for a person, a disruption window or an unhealthy node.
              description: Run `nodegroup-status collect | nodegroup-status explain -g web`. It shows whether the update can safely continue, and how.
  - name: NodeGroupUnwell waits, and then fires
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="NodesUnhealthy", severity="warning", node_group="web", source="deckhouse"}
        values: 1x90
      # NodeGroupInError and NodeGroupStatusSkipped report these two.
      - series: d8_node_group_status_finding{code="SharedFailure", severity="error", node_group="web", source="deckhouse"}
        values: 1x90
      - series: d8_node_group_status_finding{code="InputIncomplete", severity="warning", node_group="db", source="deckhouse"}
        values: 1x90
    alert_rule_test:
      - {alertname: NodeGroupUnwell, eval_time: 14m, exp_alerts: []}
      - alertname: NodeGroupUnwell
        eval_time: 16m
        exp_alerts:
          - exp_labels: {node_group: web, source: deckhouse, code: NodesUnhealthy, severity: warning, severity_level: "7"}
            exp_annotations:
              summary: Node group web has the problem NodesUnhealthy.
              description: Run `nodegroup-status collect | nodegroup-status explain -g web`.
  - name: NodeGroupStatusStopped waits, and then fires
    interval: 1m
    input_series:
      - series: d8_node_group_status_last_run_timestamp_seconds{source="deckhouse"}
        values: 0+60x20 1200x40
    alert_rule_test:
      - {alertname: NodeGroupStatusStopped, eval_time: 30m, exp_alerts: []}
      - alertname: NodeGroupStatusStopped
        eval_time: 45m
        exp_alerts:
          - exp_labels: {source: deckhouse, severity: warning, severity_level: "6"}
            exp_annotations:
              summary: The nodegroup-status hook has stopped, or is not scraped, so no other node group alert can be trusted.
              description: Run `kubectl get pods -A -l app.kubernetes.io/name=nodegroup-status`, and read that pod's log.
  - name: NodeGroupStatusBlind fires for our operator's lasting errors, not for a short outage or another operator's
    interval: 1m
    input_series:
      - series: d8_node_group_status_last_run_timestamp_seconds{source="deckhouse", instance="a"}
        values: 0+60x60
      - series: shell_operator_kubernetes_client_watch_errors_total{error_type="fail", instance="a"}
        values: 0+5x3 15x20 15+2x36
      - series: shell_operator_kubernetes_client_watch_errors_total{error_type="fail", instance="another"}
        values: 0+5x60
    alert_rule_test:
      - {alertname: NodeGroupStatusBlind, eval_time: 12m, exp_alerts: []}
      - alertname: NodeGroupStatusBlind
        eval_time: 40m
        exp_alerts:
          - exp_labels: {source: deckhouse, severity: warning, severity_level: "6"}
            exp_annotations:
              summary: The nodegroup-status hook cannot watch the cluster, so its metrics are frozen and no other node group alert can be trusted.
              description: Run `kubectl get pods -A -l app.kubernetes.io/name=nodegroup-status`, and read that pod's log.
  - name: NodeGroupStatusTwoWriters fires for a writer that goes on, and not after a takeover
    interval: 1m
    input_series:
      - series: d8_node_group_status_other_writer{manager="node-controller", node_group="a", source="deckhouse"}
        values: 1x4 stale 1x4 stale 1x4
      - series: d8_node_group_status_other_writer{manager="deckhouse-hook", node_group="a", source="deckhouse"}
        values: 1x5 stale
    alert_rule_test:
      - alertname: NodeGroupStatusTwoWriters
        eval_time: 11m
        exp_alerts:
          - exp_labels: {manager: node-controller, source: deckhouse, severity: warning, severity_level: "6"}
            exp_annotations:
              summary: node-controller still writes the status of NodeGroups, so nodegroup-status does not write it.
              description: Set the mode of nodegroup-status to observe, or finish the takeover that docs/install.md describes.
