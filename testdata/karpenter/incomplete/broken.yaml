apiVersion: karpenter.sh/v1
kind: NodePoolList
items:
  - {metadata: {name: bad-claim}}
  - {metadata: {name: bad-limit}, spec: {limits: {cpu: plenty}}}
  - {metadata: {name: fine}}
---
apiVersion: karpenter.sh/v1
kind: NodeClaimList
items:
  - {metadata: {name: bad-claim-aaaaa}, status: {conditions: none}}
  - metadata: {name: bad-limit-bbbbb, labels: {karpenter.sh/nodepool: bad-limit}}
