{{- define "nodegroup-status.labels" -}}
app.kubernetes.io/name: nodegroup-status
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The operator never runs a hook that has a binding for a kind which the cluster does not serve.
     YAML reads an unquoted `off` as false, so booleans are accepted too. */}}
{{- define "nodegroup-status.mcm" -}}
{{- $wanted := toString .Values.mcm }}
{{- if eq $wanted "auto" }}
  {{- .Capabilities.APIVersions.Has "machine.sapcloud.io/v1alpha1/Machine" | ternary "on" "off" }}
{{- else }}
  {{- has $wanted (list "on" "true") | ternary "on" "off" }}
{{- end }}
{{- end }}

{{/* Prefer the storage version. Any other version goes through a conversion webhook, and the hook cannot start while
     that webhook is down. */}}
{{- define "nodegroup-status.capi" -}}
{{- $version := toString .Values.capi | replace "false" "off" }}
{{- if eq $version "auto" }}
  {{- $version = "off" }}
  {{- range list "v1beta2" "v1beta1" }}
    {{- $api := printf "cluster.x-k8s.io/%s" . }}
    {{- if and ($.Capabilities.APIVersions.Has (print $api "/Machine")) ($.Capabilities.APIVersions.Has (print $api "/MachineDeployment")) }}
      {{- $version = . }}
    {{- end }}
  {{- end }}
  {{- if ne $version "off" }}
    {{- $definition := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "machines.cluster.x-k8s.io" }}
    {{- range dig "spec" "versions" list $definition }}
      {{- if and .storage .served (has .name (list "v1beta1" "v1beta2")) }}
        {{- $version = .name }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $version }}
{{- end }}

{{/* If Helm cannot query the cluster, `auto` would turn both machine APIs off and skip every cloud group. */}}
{{- define "nodegroup-status.checkMachineAPIs" -}}
{{- $knowsCluster := false }}
{{- range list "deckhouse.io/v1/NodeGroup" "machine.sapcloud.io/v1alpha1/Machine" "cluster.x-k8s.io/v1beta1/Machine" "cluster.x-k8s.io/v1beta2/Machine" }}
  {{- $knowsCluster = or $knowsCluster ($.Capabilities.APIVersions.Has .) }}
{{- end }}
{{- if and (eq .Values.mode "write") (not $knowsCluster) (has "auto" (list (toString .Values.mcm) (toString .Values.capi))) }}
  {{- fail "mode=write needs to know the cluster's machine APIs, and Helm cannot ask it. Set the values mcm (on or off) and capi (v1beta1, v1beta2 or off)." }}
{{- end }}
{{- end }}

{{/* Deckhouse has prometheus-operator's CRDs too, but reads them only in its own namespaces. */}}
{{- define "nodegroup-status.monitoring" -}}
{{- if ne .Values.monitoring "auto" }}
  {{- .Values.monitoring }}
{{- else if .Capabilities.APIVersions.Has "deckhouse.io/v1/CustomPrometheusRules" -}}
  deckhouse
{{- else if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/PodMonitor" -}}
  prometheus-operator
{{- else -}}
  none
{{- end }}
{{- end }}

{{/* Renders a Role and its binding, or a ClusterRole and its binding if no namespace is given. */}}
{{- define "nodegroup-status.grant" -}}
{{- $kind := .namespace | empty | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" .root.Release.Name "labels" (include "nodegroup-status.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{ toJson .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .root.Release.Name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ .root.Release.Name | quote }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}
