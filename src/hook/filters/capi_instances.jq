def failure: {failureMessage,
  conditions: (.conditions | array(select(.type == "InfrastructureReady" and .status == "False")
    | {type, status, severity, reason, message, lastTransitionTime}))};
{apiVersion, kind,
 metadata: (.metadata | {name, namespace, creationTimestamp, deletionTimestamp,
   labels: (.labels | object({"node-group"})),
   ownerReferences: (.ownerReferences | array(select(.kind == "MachineSet") | {kind, name}))}),
 spec: (.spec | object({providerID})),
 status: (.status | object(failure + {deprecated: (.deprecated | object({v1beta1: (.v1beta1 | object(failure))}))}))}
