{apiVersion, kind, metadata: (.metadata | {name, namespace})}
