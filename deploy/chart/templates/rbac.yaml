apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegroup-status.labels" . | nindent 4 }}
{{- $permissions := .Files.Get "files/permissions.yaml" | fromYaml }}
{{- range $namespace, $rules := $permissions.observe }}
  {{- if eq $.Values.mode "write" }}
    {{- $rules = concat $rules (get $permissions.write $namespace | default list) }}
  {{- end }}
  {{- include "nodegroup-status.grant" (dict "root" $ "namespace" $namespace "rules" $rules) }}
{{- end }}
