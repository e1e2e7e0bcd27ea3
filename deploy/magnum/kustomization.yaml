# This needs a Secret `openstack` with the OS_* variables and the cluster's name; see docs/magnum.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../status-maps
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: nodegroup-status, namespace: nodegroup-status}
      spec:
        template:
          spec:
            containers:
              - name: shell-operator
                image: nodegroup-status:0.2.0-openstack
                env:
                  - {name: NODEGROUP_STATUS_SOURCES, value: magnum}
                envFrom:
                  - secretRef: {name: openstack}
