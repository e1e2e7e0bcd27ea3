{apiVersion, kind,
 metadata: (.metadata | {name, uid,
   managedFields: (.managedFields | array(select(.fieldsV1 | type == "object" and has("f:spec")) | {time, fieldsV1: {"f:spec": {}}}))}),
 spec: (.spec | object({nodeType,
   cloudInstances: (.cloudInstances | object({minPerZone, maxPerZone, zones})),
   staticInstances: (.staticInstances | object({count}))})),
 status}
