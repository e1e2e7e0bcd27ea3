{{- $isGKE := or (contains "-gke" .Capabilities.KubeVersion.Version) (contains ".gke.io/" (toJson .Capabilities.APIVersions)) }}
{{- if and $isGKE (hasPrefix "system-" (.Values.priorityClassName | default "")) }}
# GKE admits a Pod of a system priority class only if its namespace has a quota for that class. This one limits nothing.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegroup-status.labels" . | nindent 4 }}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
