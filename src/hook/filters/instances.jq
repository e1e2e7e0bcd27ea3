{apiVersion, kind,
 metadata: (.metadata | {name, namespace}),
 spec: (.spec | object({nodeTemplate: (.nodeTemplate | object({metadata: (.metadata | object({
   labels: (.labels | object({"node.deckhouse.io/group"}))}))}))}))}
