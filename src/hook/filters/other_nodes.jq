# For Magnum, kOps and vSphere. An old vSphere provider ID holds the autoscaler's secret.
def only(f): object(with_entries(select(.key | f)));
{apiVersion, kind,
 metadata: (.metadata | {name, uid, creationTimestamp, deletionTimestamp,
   ownerReferences: (.ownerReferences | array(select(.kind == "ManagedNode") | {kind, uid})),
   labels: (.labels | only(
     . == "magnum.openstack.org/nodegroup" or . == "kops.k8s.io/instancegroup" or . == "cluster.autoscaler.nodegroup/name"
     or . == "node-role.kubernetes.io/master" or . == "node-role.kubernetes.io/control-plane")),
   annotations: (.annotations | only(
     startswith("cluster.autoscaler.nodegroup/") or . == "kops.k8s.io/needs-update" or startswith("update.node.deckhouse.io")))}),
 spec: (.spec | object({unschedulable,
   providerID: (.providerID | if type == "string" and contains("/object?") then null else . end),
   taints: (.taints | otherwise([]) | array(select(.key == "ToBeDeletedByClusterAutoscaler") | {key}))})),
 status: (.status | object({
   conditions: (.conditions | array(select(.type == "Ready") | {type, status})),
   capacity: (.capacity | object({cpu})),
   nodeInfo: (.nodeInfo | object({kubeletVersion}))}))}
