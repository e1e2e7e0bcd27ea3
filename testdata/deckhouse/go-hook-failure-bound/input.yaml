apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: worker, uid: uid-worker}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: pool, labels: {node-group: worker}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: oldest, lastOperation: {description: "Quota exceeded for cores", lastUpdateTime: "2026-12-25T07:00:00Z", state: Failed, type: Create}}
    - {name: m00, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:00:00Z", state: Failed, type: Create}}
    - {name: m01, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:01:00Z", state: Failed, type: Create}}
    - {name: m02, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:02:00Z", state: Failed, type: Create}}
    - {name: m03, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:03:00Z", state: Failed, type: Create}}
    - {name: m04, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:04:00Z", state: Failed, type: Create}}
    - {name: m05, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:05:00Z", state: Failed, type: Create}}
    - {name: m06, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:06:00Z", state: Failed, type: Create}}
    - {name: m07, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:07:00Z", state: Failed, type: Create}}
    - {name: m08, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:08:00Z", state: Failed, type: Create}}
    - {name: m09, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:09:00Z", state: Failed, type: Create}}
    - {name: m10, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:10:00Z", state: Failed, type: Create}}
    - {name: m11, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:11:00Z", state: Failed, type: Create}}
    - {name: m12, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:12:00Z", state: Failed, type: Create}}
    - {name: m13, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:13:00Z", state: Failed, type: Create}}
    - {name: m14, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:14:00Z", state: Failed, type: Create}}
    - {name: m15, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:15:00Z", state: Failed, type: Create}}
    - {name: m16, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:16:00Z", state: Failed, type: Create}}
    - {name: m17, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:17:00Z", state: Failed, type: Create}}
    - {name: m18, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:18:00Z", state: Failed, type: Create}}
    - {name: m19, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:19:00Z", state: Failed, type: Create}}
    - {name: m20, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:20:00Z", state: Failed, type: Create}}
    - {name: m21, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:21:00Z", state: Failed, type: Create}}
    - {name: m22, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:22:00Z", state: Failed, type: Create}}
    - {name: m23, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:23:00Z", state: Failed, type: Create}}
    - {name: m24, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:24:00Z", state: Failed, type: Create}}
    - {name: m25, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:25:00Z", state: Failed, type: Create}}
    - {name: m26, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:26:00Z", state: Failed, type: Create}}
    - {name: m27, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:27:00Z", state: Failed, type: Create}}
    - {name: m28, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:28:00Z", state: Failed, type: Create}}
    - {name: m29, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:29:00Z", state: Failed, type: Create}}
    - {name: m30, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:30:00Z", state: Failed, type: Create}}
    - {name: m31, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:31:00Z", state: Failed, type: Create}}
    - {name: m32, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:32:00Z", state: Failed, type: Create}}
    - {name: m33, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:33:00Z", state: Failed, type: Create}}
    - {name: m34, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:34:00Z", state: Failed, type: Create}}
    - {name: m35, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:35:00Z", state: Failed, type: Create}}
    - {name: m36, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:36:00Z", state: Failed, type: Create}}
    - {name: m37, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:37:00Z", state: Failed, type: Create}}
    - {name: m38, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:38:00Z", state: Failed, type: Create}}
    - {name: m39, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:39:00Z", state: Failed, type: Create}}
    - {name: m40, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:40:00Z", state: Failed, type: Create}}
    - {name: m41, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:41:00Z", state: Failed, type: Create}}
    - {name: m42, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:42:00Z", state: Failed, type: Create}}
    - {name: m43, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:43:00Z", state: Failed, type: Create}}
    - {name: m44, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:44:00Z", state: Failed, type: Create}}
    - {name: m45, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:45:00Z", state: Failed, type: Create}}
    - {name: m46, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:46:00Z", state: Failed, type: Create}}
    - {name: m47, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:47:00Z", state: Failed, type: Create}}
    - {name: m48, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:48:00Z", state: Failed, type: Create}}
    - {name: m49, lastOperation: {description: "Started Machine creation process", lastUpdateTime: "2026-12-25T08:49:00Z", state: Failed, type: Create}}
---
apiVersion: deckhouse.io/v1
kind: NodeGroup
metadata: {name: wordy, uid: uid-wordy}
spec: {nodeType: CloudEphemeral, cloudInstances: {minPerZone: 1, maxPerZone: 5, zones: [a]}}
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineDeployment
metadata: {name: wordy, labels: {node-group: wordy}}
spec: {replicas: 1}
status:
  failedMachines:
    - {name: m, lastOperation: {description: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx, lastUpdateTime: "2026-12-25T09:00:00Z", state: Failed, type: Create}}
