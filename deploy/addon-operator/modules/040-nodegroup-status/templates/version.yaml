# afterHelm runs only if the module has a Helm release. This ConfigMap provides one, and records the installed version.
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodegroup-status-module
data:
  version: {{ .Chart.Version | quote }}
