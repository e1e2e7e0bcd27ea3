{apiVersion, kind,
 metadata: (.metadata | {name, namespace, labels: (.labels | object({"node-group"}))}),
 spec: (.spec | object({replicas}))}
