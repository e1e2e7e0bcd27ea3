uuid: cccccccc-0000-4000-8000-000000000000
cluster_template_id: t
status: UPDATE_IN_PROGRESS
