"""A dozen incidents at once in a real API server, through `collect` and `explain`."""

import json
from datetime import UTC, datetime, timedelta

from case import GROUP, PASSWORD, POOLS, QUOTA, Case, failure, kubernetes, node, ready, secrets, staffed, static_group
from harness import BINARY, MACHINES, run, small_crd
from proxy import Proxy

UPDATE = "update.node.deckhouse.io/"
OLD_DATE = "Wed, 01 Jan 2020 00:00:00 GMT"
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


def warning(name, reason, message):
    about = {"kind": "Node", "name": name}
    return kubernetes("v1", "Event", name, type="Warning", reason=reason, message=message, involvedObject=about)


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

        def mark(name, **marks):
            annotations = {UPDATE + key.replace("_", "-"): value for key, value in marks.items()}
            patch("/api/v1/nodes", name, {"metadata": {"annotations": annotations}})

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
        for name, version in [("skew-0", "v1.30.1"), ("skew-1", "v1.33.1")]:
            patch(nodes, name, {"status": {"nodeInfo": {"kubeletVersion": version}}})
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


class LiveReads(Case):
    """`collect` must ask for everything that the rules would find in a full dump."""

    def test_collect_keeps_what_the_rules_need(self):
        cluster = self.start_cluster(["nodegroup", "capi-machine", "capi-machine-deployment"])
        infrastructure = "infrastructure.cluster.x-k8s.io"
        cluster.create(
            small_crd(infrastructure, ["v1beta2"], "VCDMachine", "Namespaced"),
            small_crd(infrastructure, ["v1alpha1"], "StaticMachine", "Namespaced"),
            small_crd("hypershift.openshift.io", ["v1beta1"], "NodePool", "Namespaced"),
        )
        cluster.install_crds([])
        groups = ["agent", "cured", "fabric", "network", "replicas", "static"]
        cluster.create(*secrets(**dict.fromkeys(groups, "one")), *map(static_group, groups))
        cluster.create(*(node(f"{group}-{number}", group) for group in groups for number in range(2)))
        now = datetime.now(UTC)

        def at(minutes):
            return (now + timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")

        def set_condition(name, kind, status):
            conditions = [*ready()["conditions"], {"type": kind, "status": status, "lastTransitionTime": at(0)}]
            cluster.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": {"conditions": conditions}})

        set_condition("agent-0", "NetworkingReady", "False")
        set_condition("fabric-0", "Fabric", "True")
        set_condition("fabric-1", "Fabric", "False")
        sandbox = warning("web", "FailedCreatePodSandBox", "no address is free") | {
            "involvedObject": {"kind": "Pod", "namespace": "default", "name": "web"},
            "source": {"host": "network-0"},
            "count": 9,
        }
        success = warning("cured-0", "BashibleNodeUpdate", "finish steps update on cured-0")
        cluster.create(
            sandbox | {"firstTimestamp": at(0), "lastTimestamp": at(24)},
            warning("cured-0", "BashibleStepFailed", "the lock is taken") | {"lastTimestamp": at(0)},
            success | {"metadata": {"name": "success"}, "type": "Normal", "lastTimestamp": at(1)},
        )
        cluster.create(kubernetes("v1", "ServiceAccount", "default"))
        scheduled = {"type": "PodScheduled", "status": "True", "lastTransitionTime": at(-20)}
        for number, host in enumerate(["replicas-0", "replicas-0", "replicas-1", "cured-1"]):
            replica = pod(f"web-{number}", nodeName=host)
            replica["metadata"]["labels"]["pod-template-hash"] = "5d7f"
            cluster.create(replica)
            status = {"phase": "Running" if host == "cured-1" else "Pending", "conditions": [scheduled]}
            cluster.request("PATCH", f"/api/v1/namespaces/default/pods/web-{number}/status", {"status": status})
        cluster.kubectl("annotate", "node", "cured-0", f"{UPDATE}approved=")
        reference = {"apiVersion": f"{infrastructure}/v1alpha1", "kind": "StaticMachine", "name": "host"}
        metadata = {"namespace": MACHINES, "labels": {"node-group": "static"}}
        spec = {"clusterName": "static", "bootstrap": {}, "infrastructureRef": reference}
        cluster.create(
            kubernetes("cluster.x-k8s.io/v1beta1", "Machine", "host", metadata, spec=spec),
            kubernetes(reference["apiVersion"], "StaticMachine", "host", metadata),
        )
        cluster.patch("staticmachine", "host", {"status": {"failureMessage": "the host refuses SSH"}})

        snapshot = run(BINARY, "collect", "--", "--kubeconfig", cluster.kubeconfig).stdout
        report = json.loads(run(BINARY, "explain", "--now", at(25), "-o", "json", stdin=snapshot).stdout)
        alarms = {
            group["name"]: json.dumps([it for it in group["findings"] if it["severity"] != "info"])
            for group in report["groups"]
        }
        self.assertEqual(alarms["cured"], "[]")
        self.assertIn("NetworkingReady has been False", alarms["agent"])
        self.assertIn("Fabric has been", alarms["fabric"])
        self.assertIn("no address is free", alarms["network"])
        self.assertIn("their replicas in other groups are Ready", alarms["replicas"])
        self.assertIn("the host refuses SSH", alarms["static"])
        self.assertIn("hypershift.openshift.io", " ".join(report["notExamined"]))

        # This proxy moves the server's Date header back by years, which is how a wrong local clock looks.
        proxy = Proxy(cluster)
        proxy.date = OLD_DATE
        kubeconfig = cluster.write_kubeconfig("proxied", cluster={"server": proxy.url})
        for client in ["", "kubectl", "kubectl-oldest"]:
            env = {"NODEGROUP_STATUS_KUBECTL": client}
            done = run(BINARY, "explain", "--kubeconfig", kubeconfig, "-o", "json", env=env)
            self.assertRegex(json.loads(done.stdout)["time"], "^2020-01-01T00:00:", client)
