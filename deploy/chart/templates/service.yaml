{{- $monitoring := include "nodegroup-status.monitoring" . }}
{{- if and (eq .Values.mode "write") (ne $monitoring "prometheus-operator") }}
# The Pod's annotations can name only one metrics path. This Service adds the operator's own metrics, which show
# whether the operator can still watch the cluster.
apiVersion: v1
kind: Service
metadata:
  {{- /* A Service's name must not contain dots, and must start with a letter. */}}
  name: {{ regexReplaceAll "^([0-9])" (replace "." "-" .Release.Name) "x-${1}" | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "nodegroup-status.labels" . | nindent 4 }}
    prometheus.deckhouse.io/custom-target: nodegroup-status-operator
  annotations:
    prometheus.deckhouse.io/path: /metrics
    {{- if eq $monitoring "none" }}
    prometheus.io/scrape: "true"
    prometheus.io/path: /metrics
    {{- end }}
spec:
  clusterIP: None
  selector: {{- include "nodegroup-status.labels" . | nindent 4 }}
  ports:
    - {name: http-metrics, port: 9115}
{{- end }}
