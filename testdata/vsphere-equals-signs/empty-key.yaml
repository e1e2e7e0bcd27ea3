apiVersion: nodemanager.aldunelabs.com/v1alpha1
kind: ManagedNode
metadata: {name: m, uid: uid-m}
spec: {nodegroup: pool, labels: ["=x"]}
