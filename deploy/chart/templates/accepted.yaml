{{- with .Values.accept }}
# The Pod reads this file again when it changes, so a new entry needs no restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ print $.Release.Name "-accepted" | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "nodegroup-status.labels" $ | nindent 4 }}
data:
  accepted.yaml: {{ toYaml . | quote }}
{{- end }}
