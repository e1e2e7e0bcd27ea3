{{/* Gives the name of Deckhouse's zone Secret if it must not be read. */}}
{{- define "nodegroup-status.withheldSecret" -}}
{{- if eq (toString .Values.zoneSecret) "false" }}d8-node-manager-cloud-provider{{ end }}
{{- end }}

{{/* The parts of the Pod that run `serve`. Every image has the binary at this path. */}}
{{- define "nodegroup-status.exporterPod" -}}
container:
  name: exporter
  command: [/usr/local/bin/nodegroup-status]
  args:
    - serve
    - --listen=:9115
    {{- with .Values.groupLabel }}
    - --group-label={{ . }}
    {{- end }}
    {{- with include "nodegroup-status.withheldSecret" . }}
    - --without-secret={{ . }}
    {{- end }}
  livenessProbe:
    httpGet: {path: /healthz, port: http-metrics}
    timeoutSeconds: 5
  readinessProbe:
    httpGet: {path: /readyz, port: http-metrics}
    timeoutSeconds: 5
  terminationMessagePolicy: FallbackToLogsOnError
env: {}
volumes: []
{{- end }}
