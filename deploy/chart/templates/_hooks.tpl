{{/* The enabled hooks as a JSON list, which is empty in `observe` mode. `--set sources=magnum` gives a string. */}}
{{- define "nodegroup-status.sources" -}}
{{- $sources := hasKey .Values "sources" | ternary .Values.sources "deckhouse" }}
{{- if kindIs "string" $sources }}
  {{- $sources = nospace $sources | splitList "," | compact }}
{{- end }}
{{- eq .Values.mode "write" | ternary (uniq $sources) list | toJson }}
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

{{/* The parts of the Pod that run the hooks. */}}
{{- define "nodegroup-status.hooksPod" -}}
{{- $sources := include "nodegroup-status.sources" . | fromJsonArray }}
{{- $objects := merge (dict) (.Values.sourceObjects | default dict) (dict "openstackSecret" "openstack" "kopsConfigMap" "kops" "vsphereSecret" "autoscaler") }}
container:
  name: shell-operator
  # This is the image's default. With it, an image that has only the exporter fails instead of running that.
  args: [start]
  livenessProbe:
    httpGet: {path: /metrics, port: http-metrics}
    initialDelaySeconds: 30
    timeoutSeconds: 5
  {{- if or (has "magnum" $sources) (has "kops" $sources) }}
  envFrom:
    - secretRef: {name: {{ quote $objects.openstackSecret }}}
  {{- end }}
env:
  NODEGROUP_STATUS_MODE: write
  NODEGROUP_STATUS_SOURCES: {{ join "," $sources | quote }}
  NODEGROUP_STATUS_NAMESPACE: {{ quote .Release.Namespace }}
  DEBUG_UNIX_SOCKET: /tmp/debug.socket
  HOME: /tmp
  {{- if has "deckhouse" $sources }}
  NODEGROUP_STATUS_MCM: {{ include "nodegroup-status.mcm" . | quote }}
  NODEGROUP_STATUS_CAPI: {{ include "nodegroup-status.capi" . | quote }}
  {{- end }}
  {{- if has "kops" $sources }}
  NODEGROUP_STATUS_KOPS_SPEC: /etc/kops/spec.yaml
  {{- end }}
  {{- if has "vsphere" $sources }}
  NODEGROUP_STATUS_VSPHERE_CONFIG: /etc/autoscaler/config.json
  {{- if and (include "nodegroup-status.isLive" .) (not (.Capabilities.APIVersions.Has "nodemanager.aldunelabs.com/v1alpha1/ManagedNode")) }}
  NODEGROUP_STATUS_MANAGED_NODES: "off"
  {{- end }}
  {{- end }}
volumes:
  - {name: tmp, path: /tmp, emptyDir: {}}
  {{- if has "kops" $sources }}
  - {name: kops, path: /etc/kops, configMap: {name: {{ quote $objects.kopsConfigMap }}}}
  {{- end }}
  {{- if has "vsphere" $sources }}
  - {name: autoscaler, path: /etc/autoscaler, secret: {secretName: {{ quote $objects.vsphereSecret }}}}
  {{- end }}
{{- end }}
