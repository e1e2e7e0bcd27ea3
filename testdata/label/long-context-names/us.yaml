collectedAt: "2026-12-25T09:05:38Z"
cluster: {context: "arn:aws:eks:us-east-2:111122223333:cluster/shop-prod", uid: us}
nodes:
  - metadata: {name: a, labels: {eks.amazonaws.com/nodegroup: general-purpose-arm64}}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
