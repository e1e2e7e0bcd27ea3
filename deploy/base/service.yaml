# The Pod's annotations can name only one metrics path. This Service adds the operator's own metrics, which show
# whether the operator can still watch the cluster.
apiVersion: v1
kind: Service
metadata:
  name: nodegroup-status
  namespace: nodegroup-status
  labels:
    prometheus.deckhouse.io/custom-target: nodegroup-status-operator
  annotations:
    prometheus.deckhouse.io/path: /metrics
    prometheus.io/scrape: "true"
    prometheus.io/path: /metrics
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: nodegroup-status}
  ports:
    - {name: http-metrics, port: 9115}
