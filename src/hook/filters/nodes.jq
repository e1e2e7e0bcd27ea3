{apiVersion, kind,
 metadata: (.metadata | {name, creationTimestamp,
   labels: (.labels | object({"node.deckhouse.io/group"})),
   annotations: (.annotations | object(with_entries(select(.key |
     . == "node.deckhouse.io/configuration-checksum" or . == "cluster.x-k8s.io/owner-kind" or startswith("update.node.deckhouse.io")))))}),
 spec: (.spec | object({unschedulable, taints: (.taints | otherwise([]) | array(select(.key == "ToBeDeletedByClusterAutoscaler") | {key}))})),
 status: (.status | object({conditions: (.conditions | array(select(.type == "Ready") | {type, status}))}))}
