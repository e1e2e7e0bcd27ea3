# Prometheus rules for the metrics of `serve` and of the hooks. An error is critical, and a warning is not.
# An alert's `for` clock restarts whenever its labels change. So `max by` drops the labels of the Pod, and the cause is
# in the alert's text and not in a label. Deckhouse ranks alerts by `severity_level`, from 1 (worst) to 9.
#
# A finding has no series while `serve` cannot read its objects, or while the Pod cannot be scraped. That must neither end a
# page nor restart its clock. So each critical alert ends with a clause on `ALERTS`, which then keeps the alert as it was.
groups:
  - name: nodegroup-status
    rules:
      # The `Ready` condition is also False in a normal rollout, and while a node is cordoned for maintenance. The
      # finding is an error only if neither accounts for the missing nodes.
      - alert: NodeGroupNotReady
        expr: >-
          max by (node_group, source, severity) (d8_node_group_status_finding{severity="error", code="NotReady"})
          or on (node_group, source) max by (node_group, source, severity) (ALERTS{alertname="NodeGroupNotReady"} and on () (
            d8_node_group_status_blind == 1
            or present_over_time(d8_node_group_status_last_run_timestamp_seconds[15m]) unless on () d8_node_group_status_last_run_timestamp_seconds
          ))
        for: 15m
        labels: {severity: critical, severity_level: "4"}
        # Each alert about one group has these texts. They quote the group's findings of the alert's severity, or only
        # those of its code if it has one. A name is put in quotes if a shell would otherwise interpret it.
        annotations: &of_group
          summary: >-
            {{ $severity := "error" }}{{ if eq $labels.severity "warning" }}{{ $severity = "warning" }}{{ end -}}
            Node group {{ $labels.node_group }} has {{ if eq $severity "error" }}an error{{ else }}a warning{{ end }}.
            {{- $findings := printf "d8_node_group_status_finding{node_group=%q, source=%q, severity=%q, code=~%q, code!='SharedFailure'}" $labels.node_group $labels.source $severity (or $labels.code ".+") }}
            {{- if not (query $findings) }}{{ $findings = printf "last_over_time(%s[1h])" $findings }}{{ end }}
            {{- range printf "max by (code, class, cause) (%s)" $findings | query | sortByLabel "cause" | sortByLabel "code" }}
            {{ .Labels.code }}{{ with .Labels.class }} ({{ . }}){{ end }}: {{ reReplaceAll "[.]$" "" .Labels.cause }}.
            {{- end }}
          description: >-
            {{ $group := printf "{node_group=%q, source=%q}" $labels.node_group $labels.source }}
            {{- with printf "max(d8_node_group_status_ready%s)" $group | query }}Ready nodes: {{ . | first | value }}
            {{- with printf "max(d8_node_group_status_nodes%s)" $group | query }} of {{ . | first | value }}{{ end }}. {{ end -}}
            To see the details and what to do, run `nodegroup-status explain --live -g
            {{ if match "^[\\w./:=-]+$" $labels.node_group }}{{ $labels.node_group }}{{ else }}'{{ reReplaceAll "'" "'\\''" $labels.node_group }}'{{ end }}`.
            {{- if eq $labels.source "magnum" "kops" }} Add `--{{ $labels.source }}-cluster` with the cluster's name.{{ end }}
            {{- if eq $labels.source "vsphere" }} Add `--vsphere-file` with the autoscaler's config.{{ end }}
      # The nodes of a zone that is down do not fire this alert, because the zone has its own, unless somebody has accepted it.
      - alert: NodeGroupDegraded
        expr: >-
          max by (node_group, source, severity, code) (d8_node_group_status_finding{severity="error", code=~"ControlPlaneUnhealthy|NodesUnusable|NodesUnhealthy"})
          unless on (node_group, source) d8_node_group_status_finding{code="ZoneDown"}
          unless on (node_group, source) d8_node_group_status_accepted_until_timestamp_seconds{code="ZoneDown"}
          or on (node_group, source, code) max by (node_group, source, code, severity) (ALERTS{alertname="NodeGroupDegraded"} and on () (
            d8_node_group_status_blind == 1
            or present_over_time(d8_node_group_status_last_run_timestamp_seconds[15m]) unless on () d8_node_group_status_last_run_timestamp_seconds
          ))
        for: 15m
        labels: {severity: critical, severity_level: "4"}
        annotations: *of_group
      - alert: NodeGroupZoneDown
        expr: >-
          max(d8_node_group_status_finding{code="ZoneDown"})
          or max(ALERTS{alertname="NodeGroupZoneDown"} and on () (
            d8_node_group_status_blind == 1
            or present_over_time(d8_node_group_status_last_run_timestamp_seconds[15m]) unless on () d8_node_group_status_last_run_timestamp_seconds
          ))
        for: 5m
        labels: {severity: critical, severity_level: "3"}
        annotations:
          summary: >-
            The cluster has lost a zone.
            {{- range query "max by (cause) (d8_node_group_status_finding{code='ZoneDown'})" | sortByLabel "cause" }} {{ .Labels.cause }}.{{ end }}
          description: &explain_all To see the details and what to do, run `nodegroup-status explain --live`.
      # This alert has every error that is not above. `SharedFailure` only repeats the errors of single groups, and
      # NodeGroupNotReady quotes all of a group's errors.
      - alert: NodeGroupInError
        expr: >-
          max by (node_group, source, severity) (
            d8_node_group_status_finding{severity="error", code!~"NotReady|ControlPlaneUnhealthy|NodesUnusable|NodesUnhealthy|ZoneDown|SharedFailure"}
          )
          unless on (node_group, source) ALERTS{alertname="NodeGroupNotReady", alertstate="firing"}
          or on (node_group, source) max by (node_group, source, severity) (ALERTS{alertname="NodeGroupInError"} and on () (
            d8_node_group_status_blind == 1
            or present_over_time(d8_node_group_status_last_run_timestamp_seconds[15m]) unless on () d8_node_group_status_last_run_timestamp_seconds
          ))
        for: 20m
        labels: {severity: critical, severity_level: "5"}
        annotations: *of_group
      - alert: NodeGroupClusterError
        expr: >-
          max by (code, severity) (d8_node_group_status_cluster_finding{severity="error"})
          or on (code) max by (code, severity) (ALERTS{alertname="NodeGroupClusterError"} and on () (
            d8_node_group_status_blind == 1
            or present_over_time(d8_node_group_status_last_run_timestamp_seconds[15m]) unless on () d8_node_group_status_last_run_timestamp_seconds
          ))
        for: 15m
        labels: {severity: critical, severity_level: "5"}
        annotations: &of_cluster
          summary: >-
            The cluster has {{ if eq $labels.severity "warning" }}a warning{{ else }}an error{{ end }} that belongs to no node group.
            {{- range printf "max by (class, cause) (d8_node_group_status_cluster_finding{severity=%q, code=%q})" $labels.severity $labels.code | query | sortByLabel "cause" }}
            {{ $labels.code }}{{ with .Labels.class }} ({{ . }}){{ end }}: {{ reReplaceAll "[.]$" "" .Labels.cause }}.
            {{- end }}
          description: *explain_all

      - alert: NodeGroupStuckScaling
        expr: >-
          max by (node_group, source, severity, code) (
            d8_node_group_status_finding{severity="warning", code=~"ScaleUpStuck|ScaleUpBlocked|ProvisioningStalled|DeletionStuck|OffGoal"}
          )
        for: 15m
        labels: {severity: warning, severity_level: "6"}
        annotations: *of_group
      - alert: NodeGroupRolloutBlocked
        expr: max by (node_group, source, severity, code) (d8_node_group_status_finding{severity="warning", code="RolloutBlocked"})
        for: 1h
        labels: {severity: warning, severity_level: "8"}
        annotations: *of_group
      - alert: NodeGroupStatusSkipped
        expr: max by (node_group, source, severity, code) (d8_node_group_status_finding{severity="warning", code="InputIncomplete"})
        for: 10m
        labels: {severity: warning, severity_level: "7"}
        annotations: *of_group
      # This alert has every warning that is not above.
      - alert: NodeGroupUnwell
        expr: >-
          max by (node_group, source, severity, code) (
            d8_node_group_status_finding{severity="warning", code!~"ScaleUpStuck|ScaleUpBlocked|ProvisioningStalled|DeletionStuck|OffGoal|RolloutBlocked|InputIncomplete"}
          )
        for: 15m
        labels: {severity: warning, severity_level: "7"}
        annotations: *of_group
      - alert: NodeGroupClusterWarning
        expr: max by (severity, code) (d8_node_group_status_cluster_finding{severity="warning"})
        for: 15m
        labels: {severity: warning, severity_level: "7"}
        annotations: *of_cluster

      # The remaining alerts are about nodegroup-status itself. `serve` has this alert for each stale kind, but only for the
      # Nodes if those are stale too.
      # When the watches of a hook's operator fail, the hook keeps running on a frozen cache. The operator's two counters
      # are on /metrics, not /metrics/hooks. A watch that cannot reconnect counts only as a failed request, and the prefix
      # of that counter's name depends on the operator.
      - alert: NodeGroupStatusBlind
        expr: >-
          max by (kind) (d8_node_group_status_stale{kind="Nodes"} == 1)
          or max by (kind) (d8_node_group_status_stale == 1 unless on () d8_node_group_status_stale{kind="Nodes"} == 1)
          or max by (source) (d8_node_group_status_last_run_timestamp_seconds and on (instance) (
            rate(shell_operator_kubernetes_client_watch_errors_total{error_type!="expired"}[5m]) > 0
            or rate({__name__=~".*kubernetes_client_request_result_total", code="<error>"}[5m]) > 0
          ))
        for: 10m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: >-
            nodegroup-status cannot read {{ if eq $labels.kind "" "Nodes" }}the cluster{{ else }}{{ $labels.kind }}{{ end }},
            so node group alerts may be missing or out of date.
          description: &read_log Run `kubectl get pods -A -l app.kubernetes.io/name=nodegroup-status`, and read that pod's log.
      - alert: NodeGroupStatusStopped
        expr: >-
          (
            time() - max by (source, hook) (d8_node_group_status_last_run_timestamp_seconds) > 600
            or absent(d8_node_group_status_last_run_timestamp_seconds)
          )
          unless on () d8_node_group_status_stale{kind="Nodes"} == 1
        for: 10m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: nodegroup-status has stopped, is not scraped, or lacks some of its data, so node group alerts may be missing.
          description: *read_log
      - alert: NodeGroupStatusAcceptFileInvalid
        expr: max(d8_node_group_status_accept_file_invalid) == 1
        for: 10m
        labels: {severity: warning, severity_level: "8"}
        annotations:
          summary: nodegroup-status cannot use its file of accepted findings, so the file's last valid content still applies.
          description: *read_log
      # The gauge drops to 0 for a moment whenever we write, which `max_over_time` hides. It also stays 1 for 5 minutes
      # after a takeover, so `for` is longer than that.
      - alert: NodeGroupStatusTwoWriters
        expr: max by (source, manager) (max_over_time(d8_node_group_status_other_writer[3m])) == 1
        for: 10m
        labels: {severity: warning, severity_level: "6"}
        annotations:
          summary: '{{ $labels.manager }} still writes the status of NodeGroups, so nodegroup-status does not write it.'
          description: Set the mode of nodegroup-status to observe, or finish the takeover that docs/hook.md describes.
