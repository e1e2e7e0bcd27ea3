---
apiVersion: v1
kind: Node
metadata: {name: e0, labels: {eks.amazonaws.com/nodegroup: default}}
status: {conditions: [{type: Ready, status: "Unknown", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: k0, labels: {karpenter.sh/nodepool: default}}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: k1, labels: {karpenter.sh/nodepool: default}}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: k2, labels: {karpenter.sh/nodepool: default}}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
