{{- $monitoring := include "nodegroup-status.monitoring" . }}
{{- $labels := merge (include "nodegroup-status.labels" . | fromYaml) .Values.monitoringLabels }}
{{- $metadata := dict "name" .Release.Name "labels" $labels }}
{{- $rules := .Files.Get "files/alerts.yaml" }}
{{- if eq $monitoring "deckhouse" }}
apiVersion: deckhouse.io/v1
kind: CustomPrometheusRules
metadata: {{ toJson $metadata }}
spec: {{- $rules | nindent 2 }}
{{- if or (ne .Values.monitoring "auto") (.Capabilities.APIVersions.Has "deckhouse.io/v1/GrafanaDashboardDefinition") }}
---
apiVersion: deckhouse.io/v1
kind: GrafanaDashboardDefinition
metadata: {{ toJson $metadata }}
spec:
  folder: Kubernetes Cluster
  definition: {{ .Files.Get "files/dashboard.json" | toJson }}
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
    - {port: http-metrics, path: /metrics/hooks}
    # Without the relabeling, the two targets would have the same labels.
    - port: http-metrics
      path: /metrics
      relabelings: [{action: replace, targetLabel: endpoint, replacement: operator-metrics}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- $rules | nindent 2 }}
---
# Grafana's sidecar loads the ConfigMaps that have this label.
{{- $_ := set $labels "grafana_dashboard" "1" }}
apiVersion: v1
kind: ConfigMap
metadata: {{ toJson $metadata }}
data:
  nodegroup-status.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
