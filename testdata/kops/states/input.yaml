apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: demo}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, generation: 1, labels: {kops.k8s.io/cluster: demo}}
spec: {role: Node}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: bastions, generation: 1, labels: {kops.k8s.io/cluster: demo}}
spec: {role: Bastion}
---
servers:
  - {id: id-1, name: nodes-r1, status: BUILD, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-1-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-2, name: nodes-r2, status: SHELVED, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-2-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-3, name: nodes-r3, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-3-demo, ig_generation: "1", cluster_generation: "0"}, "OS-EXT-STS:task_state": deleting}
  - {id: id-4, name: nodes-r4, status: SOFT_DELETED, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-4-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-5, name: nodes-r5, status: ERROR, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-5-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: id-6, name: nodes-r6, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: nodes, KopsName: nodes-6-demo, ig_generation: "1", cluster_generation: "0"}}
  - {id: b, name: bastions-rb, status: ACTIVE, metadata: {k8s: demo, KopsInstanceGroup: bastions, KopsName: bastions-1-demo, ig_generation: "1", cluster_generation: "0"}}
---
server_groups: []
---
apiVersion: v1
kind: Node
metadata: {name: five}
spec: {providerID: "openstack:///id-5"}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: six, annotations: {kops.k8s.io/needs-update: ""}}
spec: {providerID: "openstack:///id-6"}
status: {conditions: [{type: Ready, status: "True"}]}
