{{- $isWriting := eq .Values.mode "write" }}
{{- $monitoring := include "nodegroup-status.monitoring" . }}
{{- $pod := include ($isWriting | ternary "nodegroup-status.hooksPod" "nodegroup-status.exporterPod") . | fromYaml }}
{{- $volumes := $pod.volumes }}
{{- if .Values.accept }}
  {{- $_ := set $pod.env "NODEGROUP_STATUS_ACCEPT" "/etc/nodegroup-status/accepted.yaml" }}
  {{- $volumes = append $volumes (dict "name" "accepted" "path" "/etc/nodegroup-status" "configMap" (dict "name" (print .Release.Name "-accepted"))) }}
{{- end }}
{{- with .Values.clusterName }}
  {{- $_ := set $pod.env "NODEGROUP_STATUS_CLUSTER_NAME" . }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegroup-status.labels" . | nindent 4 }}
spec:
  replicas: 1
  {{- if $isWriting }}
  # shell-operator has no leader election, so two Pods must never run at the same time.
  strategy: {type: Recreate}
  {{- else }}
  # The old Pod stays until the new one has read the cluster, so that no alert ends because of an upgrade.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- end }}
  selector:
    matchLabels: {{- include "nodegroup-status.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "nodegroup-status.labels" . | nindent 8 }}
        {{- if ne $monitoring "prometheus-operator" }}
        prometheus.deckhouse.io/custom-target: nodegroup-status
        {{- end }}
      annotations:
        prometheus.deckhouse.io/path: {{ include "nodegroup-status.metricsPath" . }}
        # The default limit of 5,000 samples is enough for only about 250 groups.
        prometheus.deckhouse.io/sample-limit: "250000"
        {{- if not $isWriting }}
        # A Pod that is not ready exports what it cannot read. Deckhouse's relabeling has this spelling, unlike its manual.
        prometheus.deckhouse.io/allows-unready-pods: "true"
        {{- end }}
        {{- if eq $monitoring "none" }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9115"
        prometheus.io/path: {{ include "nodegroup-status.metricsPath" . }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/os, operator: NotIn, values: [windows]}]
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        {{- /* OpenShift gives each namespace its own user ids, and rejects any other. */}}
        {{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
        runAsUser: 65534
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ $pod.container.name }}
          image: {{ include "nodegroup-status.image" . | quote }}
          {{- omit $pod.container "name" | toYaml | nindent 10 }}
          {{- with mergeOverwrite $pod.env (.Values.env | default dict) }}
          env:
            {{- range $name, $value := . }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          {{- end }}
          ports:
            - {name: http-metrics, containerPort: 9115}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- with $volumes }}
          volumeMounts:
            {{- range . }}
            - {name: {{ .name }}, mountPath: {{ .path }}{{ if not (hasKey . "emptyDir") }}, readOnly: true{{ end }}}
            {{- end }}
      volumes:
        {{- range . }}
        {{- list (omit . "path") | toYaml | nindent 8 }}
        {{- end }}
      {{- end }}
