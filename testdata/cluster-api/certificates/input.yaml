collectedAt: "2026-12-25T09:05:38Z"
nodes: []
cluster_api_control_planes:
- apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlane
  metadata: {name: lab-cp, namespace: tenant}
  spec: {replicas: 3}
cluster_api_machines:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata: {name: lab-cp-0, namespace: tenant, labels: {cluster.x-k8s.io/control-plane-name: lab-cp}}
  status:
    nodeRef: {name: lab-cp-0}
    certificatesExpiryDate: "2026-12-28T12:00:00Z"
    conditions: [{type: NodeHealthy, status: "True"}]
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata: {name: lab-cp-1, namespace: tenant, labels: {cluster.x-k8s.io/control-plane-name: lab-cp}}
  status:
    nodeRef: {name: lab-cp-1}
    certificatesExpiryDate: "2027-06-01T00:00:00Z"
    conditions: [{type: NodeHealthy, status: "True"}]
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata: {name: lab-cp-2, namespace: tenant, labels: {cluster.x-k8s.io/control-plane-name: lab-cp}}
  status:
    nodeRef: {name: lab-cp-2}
    certificatesExpiryDate: "2027-06-01T00:00:00Z"
    conditions: [{type: NodeHealthy, status: "False", reason: NodeConditionsFailed, message: Node condition Ready is Unknown., lastTransitionTime: "2026-12-25T08:50:00Z"}]
