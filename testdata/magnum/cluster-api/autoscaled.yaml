uuid: 11111111-1111-4111-8111-111111111111
cluster_template_id: t
status: UPDATE_COMPLETE
stack_id: kube-x7k2p
labels: {auto_scaling_enabled: "True", admin_password: canary}
