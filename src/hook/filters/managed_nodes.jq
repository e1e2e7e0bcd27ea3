{apiVersion, kind,
 metadata: (.metadata | {name, uid, creationTimestamp}),
 spec: (.spec | object({nodegroup, vcpus, memorySizeInMb, diskSizeInMb})),
 status}
