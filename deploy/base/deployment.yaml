apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodegroup-status
  namespace: nodegroup-status
spec:
  # shell-operator has no leader election, so two Pods must never run at the same time.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: nodegroup-status}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nodegroup-status
        prometheus.deckhouse.io/custom-target: nodegroup-status
      annotations:
        prometheus.deckhouse.io/port: "9115"
        prometheus.deckhouse.io/path: /metrics/hooks
        # The default limit of 5,000 samples is enough for only about 250 groups.
        prometheus.deckhouse.io/sample-limit: "250000"
        prometheus.io/scrape: "true"
        prometheus.io/port: "9115"
        prometheus.io/path: /metrics/hooks
    spec:
      serviceAccountName: nodegroup-status
      # The hook is needed most when worker nodes are failing, so it must stay schedulable then.
      priorityClassName: system-cluster-critical
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
        - {key: node-role.kubernetes.io/master, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shell-operator
          image: nodegroup-status:0.2.0
          env:
            - {name: NODEGROUP_STATUS_SOURCES, value: deckhouse}
            - {name: NODEGROUP_STATUS_MCM, value: "on"}
            - {name: NODEGROUP_STATUS_CAPI, value: v1beta1}
            - name: NODEGROUP_STATUS_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - {name: DEBUG_UNIX_SOCKET, value: /tmp/debug.socket}
            - {name: HOME, value: /tmp}
          ports:
            - {name: metrics, containerPort: 9115}
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            # This is enough for 5,000 nodes; see docs/performance.md.
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
