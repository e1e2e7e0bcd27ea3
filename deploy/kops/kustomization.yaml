# This needs a Secret `openstack` and a ConfigMap `kops`; see docs/kops.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - workload.yaml
images:
  # Set newName to your image's repository.
  - {name: nodegroup-status, newName: nodegroup-status}
