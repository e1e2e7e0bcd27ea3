# A module needs a Helm release for afterHelm to follow. This one records what is installed.
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodegroup-status-module
data:
  version: {{ .Chart.Version | quote }}
