---
apiVersion: v1
kind: Node
metadata: {name: e0, labels: {eks.amazonaws.com/nodegroup: default}}
status: {conditions: [{type: Ready, status: "Unknown", lastTransitionTime: "2026-12-25T08:00:00Z"}]}
