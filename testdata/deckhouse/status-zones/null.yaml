apiVersion: v1
kind: Secret
metadata: {name: d8-node-manager-cloud-provider, namespace: kube-system}
data: {zones: "bnVsbA==", cloud: Y2FuYXJ5}
