# The stages in this file make kwok report what a kubelet would report.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-becomes-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - jq: {key: '.status.conditions[]? | select(.type == "Ready") | .status', operator: NotIn, values: ["True"]}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          conditions:
          {{ range list
            (list "MemoryPressure" "False" "KubeletHasSufficientMemory" "kubelet has sufficient memory available")
            (list "DiskPressure" "False" "KubeletHasNoDiskPressure" "kubelet has no disk pressure")
            (list "PIDPressure" "False" "KubeletHasSufficientPID" "kubelet has sufficient PID available")
            (list "Ready" "True" "KubeletReady" "kubelet is posting ready status") }}
            - type: {{ index . 0 }}
              status: "{{ index . 1 }}"
              reason: {{ index . 2 }}
              message: {{ index . 3 }}
              lastHeartbeatTime: "{{ Now }}"
              lastTransitionTime: "{{ Now }}"
          {{ end }}
---
# A pod with the label example.com/unready runs, but never passes its readiness probe.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-starts}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - jq: {key: .status.phase, operator: In, values: [Pending]}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          {{ $ready := not (hasKey (or .metadata.labels dict) "example.com/unready") }}
          phase: Running
          startTime: "{{ Now }}"
          conditions:
            - {type: Initialized, status: "True", lastTransitionTime: "{{ Now }}"}
          {{ range list "ContainersReady" "Ready" }}
            - type: {{ . }}
              status: "{{ if $ready }}True{{ else }}False{{ end }}"
              reason: "{{ if not $ready }}ContainersNotReady{{ end }}"
              lastTransitionTime: "{{ Now }}"
          {{ end }}
          containerStatuses:
          {{ range .spec.containers }}
            - name: "{{ .name }}"
              image: "{{ .image }}"
              started: true
              ready: {{ $ready }}
              restartCount: 0
              state: {running: {startedAt: "{{ Now }}"}}
          {{ end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-stops}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: .metadata.deletionTimestamp, operator: Exists}
  steps:
    - delete: true
