# The pod's annotations can name one path only. This one's metrics show whether the operator still sees the cluster.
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
