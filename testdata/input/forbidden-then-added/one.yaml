apiVersion: v1
kind: Node
metadata: {name: edge-0, labels: {node.deckhouse.io/group: edge}}
status: {conditions: [{type: Ready, status: "True"}]}
