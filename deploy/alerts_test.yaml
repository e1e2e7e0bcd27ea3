# promtool test rules deploy/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: NodeGroupNotReady fires for a group that stays so, and not for one that recovers
    interval: 1m
    input_series:
      - series: d8_node_group_status_condition{type="Ready", node_group="stays", source="deckhouse"}
        values: 0x60
      - series: d8_node_group_status_condition{type="Ready", node_group="recovers", source="deckhouse"}
        values: 0x5 1x55
    alert_rule_test:
      - {alertname: NodeGroupNotReady, eval_time: 14m, exp_alerts: []}
      - alertname: NodeGroupNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {node_group: stays, source: deckhouse, severity: critical}
            exp_annotations:
              summary: Node group stays has fewer usable nodes than it requires.
              description: Run `nodegroup-status collect | nodegroup-status explain -g stays`.
  - name: NodeGroupInError fires for a group that stays so, and not for one that recovers
    interval: 1m
    input_series:
      - series: d8_node_group_status_condition{type="Error", node_group="stays", source="deckhouse"}
        values: 1x60
      - series: d8_node_group_status_condition{type="Error", node_group="recovers", source="deckhouse"}
        values: 1x5 0x55
    alert_rule_test:
      - {alertname: NodeGroupInError, eval_time: 19m, exp_alerts: []}
      - alertname: NodeGroupInError
        eval_time: 21m
        exp_alerts:
          - exp_labels: {node_group: stays, source: deckhouse, severity: warning}
            exp_annotations:
              summary: Node group stays reports an error.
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
          - exp_labels: {node_group: stays, source: deckhouse, severity: warning}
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
          - exp_labels: {node_group: stays, source: deckhouse, severity: warning}
            exp_annotations:
              summary: Node group stays has a status that is no longer kept up to date.
              description: The operator's log says what input is missing or unreadable.
