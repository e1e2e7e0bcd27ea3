{{/* With `helm upgrade --reuse-values`, a value that the installed chart did not have is absent. So each template has a
     default of its own for every value that values.schema.json does not require. */}}

{{- define "nodegroup-status.labels" -}}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/name: nodegroup-status
{{- end }}

{{/* Gives a text only if Helm can query the cluster, which `helm template` cannot. */}}
{{- define "nodegroup-status.isLive" -}}
{{- if lookup "v1" "Namespace" "" "kube-system" }}true{{ end }}
{{- end }}

{{- define "nodegroup-status.image" -}}
{{- $sources := include "nodegroup-status.sources" . | fromJsonArray }}
{{- $tag := .Chart.AppVersion }}
{{- if or (has "magnum" $sources) (has "kops" $sources) }}
  {{- $tag = print $tag "-openstack" }}
{{- else if and (eq .Values.mode "observe") (eq .Values.image.repository (index .Chart.Annotations "nodegroup-status/published-image")) }}
  {{- $tag = print $tag "-exporter" }}
{{- end }}
{{- printf "%s:%s" .Values.image.repository (.Values.image.tag | default $tag) }}
{{- end }}

{{/* Deckhouse has prometheus-operator's CRDs too, but reads them only in its own namespaces. */}}
{{- define "nodegroup-status.monitoring" -}}
{{- $served := .Capabilities.APIVersions }}
{{- if ne .Values.monitoring "auto" }}
  {{- .Values.monitoring }}
{{- else if or ($served.Has "deckhouse.io/v1/CustomPrometheusRules") ($served.Has "observability.deckhouse.io/v1alpha1/ClusterObservabilityMetricsRulesGroup") -}}
  deckhouse
{{- else if $served.Has "monitoring.coreos.com/v1/PodMonitor" -}}
  prometheus-operator
{{- else -}}
  none
{{- end }}
{{- end }}

{{/* The path at which the metrics of the node groups are scraped. */}}
{{- define "nodegroup-status.metricsPath" -}}
{{- eq .Values.mode "write" | ternary "/metrics/hooks" "/metrics" }}
{{- end }}
