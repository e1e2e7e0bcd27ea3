{apiVersion, kind,
 metadata: (.metadata | {name, namespace, labels: (.labels | object({"node-group"}))}),
 spec: (.spec | object({replicas})),
 status: (.status | otherwise({}) | object({failedMachines,
   conditions: (.conditions | otherwise([]) | array(select(.type == "Frozen") | {type, status}))}))}
