# This needs a Secret `autoscaler` that holds the autoscaler's config.json; see docs/vsphere.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - workload.yaml
images:
  # Set newName to your image's repository.
  - {name: nodegroup-status, newName: nodegroup-status}
