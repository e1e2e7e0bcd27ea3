apiVersion: v1
kind: Pod
metadata: {name: web-1, namespace: shop, annotations: {karpenter.sh/do-not-disrupt: "true"}}
spec: {nodeName: ip-0}
