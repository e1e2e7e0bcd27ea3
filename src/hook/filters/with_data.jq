{apiVersion, kind, metadata: (.metadata | {name, namespace, uid, labels}), data}
