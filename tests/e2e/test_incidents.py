"""A dozen incidents at once in a real API server, through `collect` and `explain`."""

import json
from datetime import UTC, datetime, timedelta

from case import GROUP, PASSWORD, POOLS, QUOTA, Case, failure, kubernetes, ready, secrets, staffed
from harness import BINARY, MACHINES, run

UPDATE = "update.node.deckhouse.io/"
EXPECTED = {
    "quota": "MachineFailure",
    "down": "NodesUnusable",
    "pressure": "NodesUnhealthy",
    "manual": "RolloutBlocked",
    "drain": "DrainBlocked",
    "step": "UpdateFailing",
    "full": "PodsPending",
    "spot": "SpotReclaim",
    "skew": "VersionSkew",
    "taint": "LeftBehind",
    "paused": "Paused",
    "dead": "ScaleUpStuck",
}


def pod(name, **spec):
    container = {"name": "a", "image": "a", "args": [PASSWORD], "env": [{"name": "A", "value": PASSWORD}]}
    return kubernetes("v1", "Pod", name, {"labels": {"app": name}}, spec={"containers": [container]} | spec)


def warning(node, reason, message):
    about = {"kind": "Node", "name": node}
    return kubernetes("v1", "Event", node, type="Warning", reason=reason, message=message, involvedObject=about)


class Incidents(Case):
    def stage(self):
        cluster = self.start_cluster(["nodegroup", "mcm"])
        hour_ago = datetime.now(UTC) - timedelta(hours=1)
        since = hour_ago.strftime("%Y-%m-%dT%H:%M:%SZ")
        cluster.create(*secrets(**dict.fromkeys(EXPECTED, "one")), kubernetes("v1", "ServiceAccount", "default"))
        cluster.create(*(item for group in EXPECTED for item in staffed(group, 2)))

        def patch(path, name, change):
            status, reply = cluster.request("PATCH", f"{path}/{name}{'/status' * ('status' in change)}", change)
            self.assertEqual(status, 200, reply)

        def mark(node, **marks):
            annotations = {UPDATE + key.replace("_", "-"): value for key, value in marks.items()}
            patch("/api/v1/nodes", node, {"metadata": {"annotations": annotations}})

        nodes, groups = "/api/v1/nodes", "/apis/deckhouse.io/v1/nodegroups"
        pools = f"/apis/machine.sapcloud.io/v1alpha1/namespaces/{MACHINES}/machinedeployments"
        cluster.patch(POOLS, "quota", failure("quota-1", QUOTA))
        patch(nodes, "down-0", {"status": ready(False, lastTransitionTime=since, message="PLEG is not healthy")})
        pressure = {"type": "DiskPressure", "status": "True", "message": "kubelet has disk pressure"}
        patch(nodes, "pressure-0", {"status": {"conditions": [*ready()["conditions"], pressure]}})
        patch(groups, "manual", {"spec": {"disruptions": {"approvalMode": "Manual"}}})
        mark("manual-0", approved="", disruption_required="")
        mark("drain-0", approved="", disruption_required="", draining="bashible")
        budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "db"}}}
        cluster.create(pod("db", nodeName="drain-0"), kubernetes("policy/v1", "PodDisruptionBudget", "db", spec=budget))
        patch("/api/v1/namespaces/default/pods", "db", {"status": {"phase": "Running"}})
        mark("step-0", approved="")
        cluster.create(warning("drain-0", "DrainFailed", "drain timeout"))
        cluster.create(warning("step-0", "BashibleStepFailed", "No space left on device"))
        patch(groups, "full", {"spec": {"cloudInstances": {"maxPerZone": 2}}})
        cluster.create(pod("job", nodeSelector={GROUP: "full"}))
        refusal = {"type": "PodScheduled", "status": "False", "message": "2 Insufficient cpu"}
        patch("/api/v1/namespaces/default/pods", "job", {"status": {"conditions": [refusal]}})
        patch(nodes, "spot-0", {"metadata": {"labels": {"node.deckhouse.io/termination-in-progress": "true"}}})
        for node, version in [("skew-0", "v1.30.1"), ("skew-1", "v1.33.1")]:
            patch(nodes, node, {"status": {"nodeInfo": {"kubeletVersion": version}}})
        taint = {
            "key": "ToBeDeletedByClusterAutoscaler",
            "value": f"{hour_ago.timestamp():.0f}",
            "effect": "NoSchedule",
        }
        patch(nodes, "taint-0", {"spec": {"taints": [taint]}})
        patch(pools, "paused", {"spec": {"paused": True}})
        patch(pools, "dead", {"spec": {"replicas": 4}})
        patch(
            groups,
            "dead",
            {"status": {"conditions": [{"type": "Scaling", "status": "True", "lastTransitionTime": since}]}},
        )
        for group in EXPECTED:
            for name in [f"{group}-0", f"{group}-1"]:
                patch(pools.replace("machinedeployments", "machines"), name, {"status": {"node": name}})

    def test_each_cause_is_named(self):
        self.stage()
        snapshot = run(BINARY, "collect", "--", "--kubeconfig", self.cluster.kubeconfig).stdout
        self.assert_no_credential(snapshot)
        # The server dates every Node now, and some findings need them older.
        later = ["--now", (datetime.now(UTC) + timedelta(minutes=25)).isoformat()]
        groups = json.loads(run(BINARY, "explain", *later, "-o", "json", stdin=snapshot).stdout)["groups"]
        self.assertEqual({group["name"]: group["findings"][0]["code"] for group in groups}, EXPECTED)
        for columns in [80, 160]:
            text = run(BINARY, "explain", *later, stdin=snapshot, env={"COLUMNS": str(columns)}).stdout
            self.assertLessEqual(max(map(len, text.splitlines())), columns, text)
            self.assertTrue(all(code in "".join(text.splitlines()[:24]) for code in ["Quota", "DrainBlocked"]), text)
        for words in ["PLEG is not healthy", "default/db: PodDisruptionBudget db", "No space left", "Insufficient cpu"]:
            self.assertIn(words, text)
