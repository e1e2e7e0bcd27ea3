# This needs a Secret `openstack` with the OS_* variables and the cluster's name; see docs/magnum.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - workload.yaml
images:
  # Set newName to your image's repository.
  - {name: nodegroup-status, newName: nodegroup-status}
