# The other keys are cloud credentials, and the operator's context files are world-readable.
{apiVersion, kind, metadata: (.metadata | {name, namespace}), data: {zones: (.data.zones? // null)}}
