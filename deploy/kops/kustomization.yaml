# This needs a Secret `openstack` and a ConfigMap `kops`; see docs/kops.md.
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
                  - {name: NODEGROUP_STATUS_SOURCES, value: kops}
                  - {name: NODEGROUP_STATUS_KOPS_SPEC, value: /etc/kops/spec.yaml}
                envFrom:
                  - secretRef: {name: openstack}
                volumeMounts:
                  - {name: kops, mountPath: /etc/kops, readOnly: true}
            volumes:
              - {name: kops, configMap: {name: kops}}
