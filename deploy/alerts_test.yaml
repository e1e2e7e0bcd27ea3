# promtool test rules deploy/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: Errors page once with their causes, the clock survives a new Pod and a new cause, and a group that recovers does not page
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="NotReady", severity="error", cause="PLEG is not healthy", node_group="stays", source="label", pod="a"}
        values: 1x7 stale
      - series: d8_node_group_status_finding{code="NotReady", severity="error", cause="Kubelet stopped posting node status.", node_group="stays", source="label", pod="b"}
        values: _x8 1x50
      - series: d8_node_group_status_finding{code="NotReady", severity="error", cause="PLEG is not healthy", node_group="recovers", source="label"}
        values: 1x5 stale
      - series: d8_node_group_status_finding{code="MachineFailure", severity="error", cause="No capacity", node_group="stays", source="label"}
        values: 1x60
      - {series: 'd8_node_group_status_ready{node_group="stays", source="label"}', values: 1x60}
      - {series: 'd8_node_group_status_nodes{node_group="stays", source="label"}', values: 3x60}
    alert_rule_test:
      - {alertname: NodeGroupNotReady, eval_time: 14m, exp_alerts: []}
      - {alertname: NodeGroupInError, eval_time: 30m, exp_alerts: []}
      - alertname: NodeGroupNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {node_group: stays, source: label, severity: critical, severity_level: "4"}
            exp_annotations:
              summary: "Node group stays has an error. MachineFailure: No capacity. NotReady: Kubelet stopped posting node status."
              description: "Ready nodes: 1 of 3. To see the details and what to do, run `nodegroup-status explain --live -g stays`."
  - name: Outages neither restart the clock of a page nor end it, and it ends once the cluster is seen to be well
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="NotReady", severity="error", cause="PLEG is not healthy", node_group="a", source="label"}
        values: &with_gaps 1x9 stale 1x9 stale
      - {series: 'd8_node_group_status_finding{code="NodesUnhealthy", severity="error", node_group="b", source="label"}', values: *with_gaps}
      - {series: 'd8_node_group_status_finding{code="MachineFailure", severity="error", node_group="c", source="label"}', values: *with_gaps}
      - {series: 'd8_node_group_status_finding{code="ZoneDown", severity="error", node_group="d", source="label"}', values: *with_gaps}
      - {series: 'd8_node_group_status_cluster_finding{code="ClusterFailed", severity="error"}', values: *with_gaps}
      # The Pod is not scraped in the first gap, and cannot read the cluster in the second.
      - {series: 'd8_node_group_status_last_run_timestamp_seconds{source="label"}', values: 0+60x9 stale 660+60x30}
      - {series: d8_node_group_status_blind, values: 0x9 stale 0x9 1x9 0x9}
    promql_expr_test:
      - {expr: 'count(ALERTS{severity="critical", alertstate="firing"})', eval_time: 29m, exp_samples: [{labels: "{}", value: 5}]}
      - {expr: 'ALERTS{severity="critical"}', eval_time: 32m, exp_samples: []}
    alert_rule_test:
      - alertname: NodeGroupNotReady
        eval_time: 29m
        exp_alerts:
          - exp_labels: {node_group: a, source: label, severity: critical, severity_level: "4"}
            exp_annotations:
              summary: "Node group a has an error. NotReady: PLEG is not healthy."
              description: To see the details and what to do, run `nodegroup-status explain --live -g a`.
  - name: NodeGroupInError names each failure of any source, and its command is safe to paste
    interval: 1m
    input_series:
      - series: d8_node_group_status_finding{code="MachineFailure", severity="error", class="Quota", cause="Quota exceeded", node_group="it's $(a)", source="magnum"}
        values: 1x60
      - series: d8_node_group_status_finding{code="MachineFailure", severity="error", class="Image", cause="No such image", node_group="it's $(a)", source="magnum"}
        values: 1x60
      - series: d8_node_group_status_finding{code="SharedFailure", severity="error", class="Quota", cause="Quota exceeded", node_group="it's $(a)", source="magnum"}
        values: 1x60
      - series: d8_node_group_status_finding{code="ScaleUpBlocked", severity="error", cause="NodeClass not found", node_group="ns/gpu", source="karpenter"}
        values: 1x60
    alert_rule_test:
      - {alertname: NodeGroupInError, eval_time: 19m, exp_alerts: []}
      - {alertname: NodeGroupStuckScaling, eval_time: 21m, exp_alerts: []}
      - alertname: NodeGroupInError
        eval_time: 21m
        exp_alerts:
          - exp_labels: {node_group: "it's $(a)", source: magnum, severity: critical, severity_level: "5"}
            exp_annotations:
              summary: "Node group it's $(a) has an error. MachineFailure (Image): No such image. MachineFailure (Quota): Quota exceeded."
              description: >-
                To see the details and what to do, run `nodegroup-status explain --live -g 'it'\''s $(a)'`.
                Add `--magnum-cluster` with the cluster's name.
          - exp_labels: {node_group: ns/gpu, source: karpenter, severity: critical, severity_level: "5"}
            exp_annotations:
              summary: "Node group ns/gpu has an error. ScaleUpBlocked: NodeClass not found."
              description: To see the details and what to do, run `nodegroup-status explain --live -g ns/gpu`.
  - name: Neither a condition without a finding, as in a rollout, nor an accepted finding raises an alert
    interval: 1m
    input_series:
      - {series: 'd8_node_group_status_condition{type="Ready", node_group="a", source="deckhouse"}', values: 0x90}
      - {series: 'd8_node_group_status_condition{type="Scaling", node_group="a", source="deckhouse"}', values: 1x90}
      - {series: 'd8_node_group_status_condition{type="Error", node_group="a", source="deckhouse"}', values: 1x90}
      - {series: 'd8_node_group_status_skipped{node_group="a", source="deckhouse"}', values: 1x90}
      - {series: 'd8_node_group_status_accepted_until_timestamp_seconds{code="MachineFailure", severity="error", node_group="a", source="deckhouse"}', values: 9000x90}
      - {series: 'd8_node_group_status_last_run_timestamp_seconds{source="deckhouse"}', values: 0+60x90}
      - {series: 'd8_node_group_status_stale{kind="Nodes"}', values: 0x90}
      - {series: d8_node_group_status_accept_file_invalid, values: 0x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}
  - name: Each warning has exactly one alert, and none of them pages
    interval: 1m
    input_series:
      - {series: 'd8_node_group_status_finding{code="NotReady", severity="warning", cause="A node is cordoned", node_group="a", source="label"}', values: 1x90}
      - {series: 'd8_node_group_status_finding{code="ScaleUpStuck", severity="warning", node_group="a", source="label"}', values: 1x90}
      - {series: 'd8_node_group_status_finding{code="RolloutBlocked", severity="warning", node_group="a", source="label"}', values: 1x90}
      - {series: 'd8_node_group_status_finding{code="InputIncomplete", severity="warning", node_group="a", source="label"}', values: 1x90}
      - {series: 'd8_node_group_status_cluster_finding{code="PodsPending", severity="warning", cause="N Insufficient cpu"}', values: 1x90}
      - {series: 'd8_node_group_status_last_run_timestamp_seconds{source="label"}', values: 0+60x90}
    promql_expr_test:
      - expr: count by (alertname, code, severity) (ALERTS{alertstate="firing"})
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="NodeGroupUnwell", code="NotReady", severity="warning"}', value: 1}
          - {labels: '{alertname="NodeGroupStuckScaling", code="ScaleUpStuck", severity="warning"}', value: 1}
          - {labels: '{alertname="NodeGroupRolloutBlocked", code="RolloutBlocked", severity="warning"}', value: 1}
          - {labels: '{alertname="NodeGroupStatusSkipped", code="InputIncomplete", severity="warning"}', value: 1}
          - {labels: '{alertname="NodeGroupClusterWarning", code="PodsPending", severity="warning"}', value: 1}
    alert_rule_test:
      - {alertname: NodeGroupRolloutBlocked, eval_time: 59m, exp_alerts: []}
      - alertname: NodeGroupUnwell
        eval_time: 16m
        exp_alerts:
          - exp_labels: {node_group: a, source: label, code: NotReady, severity: warning, severity_level: "7"}
            exp_annotations:
              summary: "Node group a has a warning. NotReady: A node is cordoned."
              description: To see the details and what to do, run `nodegroup-status explain --live -g a`.
      - alertname: NodeGroupClusterWarning
        eval_time: 16m
        exp_alerts:
          - exp_labels: {code: PodsPending, severity: warning, severity_level: "7"}
            exp_annotations:
              summary: "The cluster has a warning that belongs to no node group. PodsPending: N Insufficient cpu."
              description: To see the details and what to do, run `nodegroup-status explain --live`.
  - name: A zone that is down pages once, and other errors still page
    interval: 1m
    input_series:
      - {series: 'd8_node_group_status_finding{code="ControlPlaneUnhealthy", severity="error", node_group="master", source="deckhouse"}', values: 1x60}
      - {series: 'd8_node_group_status_finding{code="NodesUnusable", severity="error", node_group="web", source="deckhouse"}', values: 1x60}
      - {series: 'd8_node_group_status_finding{code="ZoneDown", severity="error", cause="Zone b is down", node_group="web", source="deckhouse"}', values: 1x60}
      - {series: 'd8_node_group_status_finding{code="NodesUnusable", severity="error", node_group="db", source="deckhouse"}', values: 1x60}
      - {series: 'd8_node_group_status_accepted_until_timestamp_seconds{code="ZoneDown", node_group="db", source="deckhouse"}', values: 9000x60}
      - {series: 'd8_node_group_status_cluster_finding{code="AutoscalerUnhealthy", severity="error"}', values: 1x60}
      - {series: 'd8_node_group_status_last_run_timestamp_seconds{source="deckhouse"}', values: 0+60x60}
    promql_expr_test:
      - expr: count by (alertname, node_group, severity) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="NodeGroupDegraded", node_group="master", severity="critical"}', value: 1}
          - {labels: '{alertname="NodeGroupZoneDown", severity="critical"}', value: 1}
          - {labels: '{alertname="NodeGroupClusterError", severity="critical"}', value: 1}
    alert_rule_test:
      - {alertname: NodeGroupZoneDown, eval_time: 4m, exp_alerts: []}
      - alertname: NodeGroupZoneDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, severity_level: "3"}
            exp_annotations:
              summary: The cluster has lost a zone. Zone b is down.
              description: To see the details and what to do, run `nodegroup-status explain --live`.
  - name: NodeGroupStatusStopped fires for a hook, although an exporter runs beside it
    interval: 1m
    input_series:
      - {series: 'd8_node_group_status_last_run_timestamp_seconds{source="deckhouse", hook="a.sh"}', values: 0+60x20 1200x40}
      - {series: 'd8_node_group_status_last_run_timestamp_seconds{source="deckhouse"}', values: 0+60x60}
      - {series: 'd8_node_group_status_stale{kind="Pods"}', values: 1x60}
    alert_rule_test:
      - {alertname: NodeGroupStatusStopped, eval_time: 30m, exp_alerts: []}
      - alertname: NodeGroupStatusStopped
        eval_time: 45m
        exp_alerts:
          - exp_labels: {source: deckhouse, hook: a.sh, severity: warning, severity_level: "6"}
            exp_annotations:
              summary: nodegroup-status has stopped, is not scraped, or lacks some of its data, so node group alerts may be missing.
              description: &read_log Run `kubectl get pods -A -l app.kubernetes.io/name=nodegroup-status`, and read that pod's log.
  - name: NodeGroupStatusBlind names a kind that serve cannot read, and fires anew when the whole cluster is lost
    interval: 1m
    input_series:
      - {series: 'd8_node_group_status_last_run_timestamp_seconds{source="label"}', values: 0x60}
      - {series: 'd8_node_group_status_stale{kind="Pods"}', values: 1x60}
      - {series: 'd8_node_group_status_stale{kind="Nodes"}', values: 0x20 1x40}
    alert_rule_test:
      - {alertname: NodeGroupStatusStopped, eval_time: 45m, exp_alerts: []}
      - alertname: NodeGroupStatusBlind
        eval_time: 11m
        exp_alerts:
          - exp_labels: {kind: Pods, severity: warning, severity_level: "6"}
            exp_annotations:
              summary: nodegroup-status cannot read Pods, so node group alerts may be missing or out of date.
              description: *read_log
      - alertname: NodeGroupStatusBlind
        eval_time: 35m
        exp_alerts:
          - exp_labels: {kind: Nodes, severity: warning, severity_level: "6"}
            exp_annotations: &blind
              summary: nodegroup-status cannot read the cluster, so node group alerts may be missing or out of date.
              description: *read_log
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
          - {exp_labels: {source: deckhouse, severity: warning, severity_level: "6"}, exp_annotations: *blind}
  - name: NodeGroupStatusAcceptFileInvalid waits, and then fires
    interval: 1m
    input_series:
      - {series: d8_node_group_status_accept_file_invalid, values: 1x20}
    promql_expr_test:
      - expr: count by (alertstate) (ALERTS{alertname="NodeGroupStatusAcceptFileInvalid"})
        eval_time: 11m
        exp_samples: [{labels: '{alertstate="firing"}', value: 1}]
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
              description: Set the mode of nodegroup-status to observe, or finish the takeover that docs/hook.md describes.
