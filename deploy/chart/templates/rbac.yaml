{{- /* The key of this map is a namespace, or "" for the whole cluster. */}}
{{- $rulesByNamespace := dict }}
{{- if eq .Values.mode "observe" }}
  {{- $rules := (.Files.Get "files/reader-role.yaml" | fromYaml).rules }}
  {{- range $rule := $rules }}
    {{- if has "secrets" $rule.resources }}
      {{- $_ := set $rule "resourceNames" (without $rule.resourceNames (include "nodegroup-status.withheldSecret" $)) }}
    {{- end }}
  {{- end }}
  {{- $_ := set $rulesByNamespace "" $rules }}
{{- end }}
{{- $ofHooks := .Files.Get "files/hook-rules.yaml" | fromYaml }}
{{- range $source := include "nodegroup-status.sources" . | fromJsonArray }}
  {{- range $key, $rules := get $ofHooks $source | default dict }}
    {{- $namespace := eq $key "." | ternary $.Release.Namespace $key }}
    {{- $_ := set $rulesByNamespace $namespace (concat (get $rulesByNamespace $namespace | default list) $rules | uniq) }}
  {{- end }}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegroup-status.labels" . | nindent 4 }}
{{- range $namespace, $rules := $rulesByNamespace }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" $.Release.Name "labels" (include "nodegroup-status.labels" $ | fromYaml) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range $rules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.Release.Name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.Release.Name | quote }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
