# This needs a Secret `autoscaler` that holds the autoscaler's config.json; see docs/vsphere.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../status-maps
  - rbac.yaml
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
                env:
                  - {name: NODEGROUP_STATUS_SOURCES, value: vsphere}
                  - {name: NODEGROUP_STATUS_VSPHERE_CONFIG, value: /etc/autoscaler/config.json}
                volumeMounts:
                  - {name: autoscaler, mountPath: /etc/autoscaler, readOnly: true}
            volumes:
              - {name: autoscaler, secret: {secretName: autoscaler}}
