{{- include "nodegroup-status.checkMachineAPIs" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodegroup-status.labels" . | nindent 4 }}
spec:
  # shell-operator has no leader election, so two Pods must never run at the same time.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "nodegroup-status.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "nodegroup-status.labels" . | nindent 8 }}
        {{- if has (include "nodegroup-status.monitoring" .) (list "deckhouse" "none") }}
        prometheus.deckhouse.io/custom-target: nodegroup-status
        {{- end }}
      annotations:
        prometheus.deckhouse.io/path: /metrics/hooks
        # The default limit of 5,000 samples is enough for only about 250 groups.
        prometheus.deckhouse.io/sample-limit: "250000"
        {{- if eq (include "nodegroup-status.monitoring" .) "none" }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9115"
        prometheus.io/path: /metrics/hooks
        {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shell-operator
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          env:
            - {name: NODEGROUP_STATUS_MODE, value: {{ quote .Values.mode }}}
            - {name: NODEGROUP_STATUS_SOURCES, value: deckhouse}
            - {name: NODEGROUP_STATUS_MCM, value: {{ include "nodegroup-status.mcm" . | quote }}}
            - {name: NODEGROUP_STATUS_CAPI, value: {{ include "nodegroup-status.capi" . | quote }}}
            - {name: NODEGROUP_STATUS_NAMESPACE, value: {{ quote .Release.Namespace }}}
            - {name: DEBUG_UNIX_SOCKET, value: /tmp/debug.socket}
            - {name: HOME, value: /tmp}
          ports:
            - {name: http-metrics, containerPort: 9115}
          livenessProbe:
            httpGet: {path: /metrics, port: http-metrics}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
