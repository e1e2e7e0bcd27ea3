apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
status: {resources: {nodes: "3"}}
