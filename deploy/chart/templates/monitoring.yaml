{{- $served := .Capabilities.APIVersions }}
{{- $monitoring := include "nodegroup-status.monitoring" . }}
{{- $labels := merge (include "nodegroup-status.labels" . | fromYaml) (.Values.monitoringLabels | default dict) }}
{{- $metadata := dict "name" .Release.Name "labels" $labels }}
{{- $alerts := .Files.Get "files/alerts.yaml" }}
{{- if eq .Values.mode "write" }}
  {{- /* The operator adds the label `hook`, so an exporter beside it cannot hide that the hooks are gone. */}}
  {{- $alerts = replace "absent(d8_node_group_status_last_run_timestamp_seconds)" `absent(d8_node_group_status_last_run_timestamp_seconds{hook!=""})` $alerts }}
{{- else if .Values.groupLabel }}
  {{- $alerts = replace "explain --live" (print "explain --live --group-label " .Values.groupLabel) $alerts }}
{{- end }}
{{- $alerts = fromYaml $alerts }}
{{- $dashboard := .Files.Get "files/dashboard.json" | toJson }}
{{- if eq $monitoring "deckhouse" }}
{{- if $served.Has "observability.deckhouse.io/v1alpha1/ClusterObservabilityMetricsRulesGroup" }}
apiVersion: observability.deckhouse.io/v1alpha1
kind: ClusterObservabilityMetricsRulesGroup
metadata: {{ toJson $metadata }}
spec: {{- omit (first $alerts.groups) "name" | toYaml | nindent 2 }}
{{- else }}
apiVersion: deckhouse.io/v1
kind: CustomPrometheusRules
metadata: {{ toJson $metadata }}
spec: {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- if $served.Has "observability.deckhouse.io/v1alpha1/ClusterObservabilityDashboard" }}
---
apiVersion: observability.deckhouse.io/v1alpha1
kind: ClusterObservabilityDashboard
metadata: {{ merge (dict "annotations" (dict "metadata.deckhouse.io/category" "Kubernetes Cluster")) $metadata | toJson }}
spec:
  definition: {{ $dashboard }}
{{- /* Without this label, Deckhouse would convert the next object to a second copy of this one. */}}
{{- $_ := set $labels "observability.deckhouse.io/skip-dashboard-conversion" "" }}
{{- end }}
{{- $isGuessing := and (ne .Values.monitoring "auto") (not (include "nodegroup-status.isLive" .)) }}
{{- if or $isGuessing ($served.Has "deckhouse.io/v1/GrafanaDashboardDefinition") }}
---
apiVersion: deckhouse.io/v1
kind: GrafanaDashboardDefinition
metadata: {{ toJson $metadata }}
spec:
  folder: Kubernetes Cluster
  definition: {{ $dashboard }}
{{- end }}
{{- else if eq $monitoring "prometheus-operator" }}
{{- $_ := set $metadata "namespace" .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {{- include "nodegroup-status.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - {port: http-metrics, path: {{ include "nodegroup-status.metricsPath" . }}}
    {{- if eq .Values.mode "write" }}
    # Without the relabeling, the two targets would have the same labels.
    - port: http-metrics
      path: /metrics
      relabelings: [{action: replace, targetLabel: endpoint, replacement: operator-metrics}]
    {{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- toYaml $alerts | nindent 2 }}
---
# Grafana's sidecar loads the ConfigMaps that have this label.
{{- $_ := set $labels "grafana_dashboard" "1" }}
apiVersion: v1
kind: ConfigMap
metadata: {{ toJson $metadata }}
data:
  nodegroup-status.json: {{ $dashboard }}
{{- end }}
