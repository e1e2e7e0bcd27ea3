"""These tests run the live commands on situations to which the real controllers and the real scheduler have reacted."""

import atexit
import json
import os
import time
import unittest
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from following import Follower, OnTerminal
from harness import BINARY, run, until
from lab import Lab, budget, condition, deployment

# A fault of this age is past the time that the program allows a node, a pod or a drain.
LATER = 25


def words(finding):
    return f"{finding['message']} {json.dumps(finding.get('details', []))}"


def alarms(holder):
    """Gives the errors and warnings of a group, or those of the report that belong to no group."""
    return [it for it in holder.get("findings", []) if it["severity"] in ("error", "warning")]


class RealControllers(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        stack = cls.enterClassContext(ExitStack())
        cls.lab = Lab(stack)
        # unittest skips the clean-up of a class when the run is interrupted.
        atexit.register(stack.close)

    def setUp(self):
        self.addCleanup(self.lab.clear)

    def explain(self, *flags, minutes=0, kubeconfig=None):
        now = (datetime.now(UTC) + timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")
        source = ["--live", "--kubeconfig", kubeconfig or self.lab.kubeconfig, *(["--now", now] if minutes else [])]
        return run(BINARY, "explain", *source, *flags, codes=(0, 1))

    def report(self, **options):
        """Gives the JSON report with its groups by name, and with the exit code of `--check` under "exit"."""
        done = self.explain("--check", "-o", "json", **options)
        report = json.loads(done.stdout)
        return report | {"groups": {it["name"]: it for it in report["groups"]}, "exit": done.returncode}

    def finding(self, holder, code):
        found = [it for it in holder.get("findings", []) if it["code"] == code]
        self.assertEqual(len(found), 1, f"expected one {code} in {json.dumps(holder.get('findings'), indent=2)}")
        return found[0]

    def assert_healthy(self, group):
        self.assertEqual((group["health"], alarms(group)), ("healthy", []))

    def assert_quiet(self, group):
        for minutes in [0, LATER]:
            report = self.report(minutes=minutes)
            self.assert_healthy(report["groups"][group])
            self.assertEqual((report["exit"], alarms(report)), (0, []))

    def start_shop(self):
        """Starts the group web, with three Nodes and a Deployment of three pods."""
        self.lab.add_nodes("web", "web-0", "web-1", "web-2")
        self.lab.add(deployment("shop", 3, "web"))
        self.lab.await_rollout("shop")

    def test_the_controllers_and_kwok_listen_nowhere(self):
        def listeners(process):
            sockets = set()
            for descriptor in Path(f"/proc/{process.child.pid}/fd").iterdir():
                with suppress(FileNotFoundError):
                    sockets.add(os.readlink(descriptor))
            rows = [it.split() for table in Path("/proc/net").glob("tcp*") for it in table.read_text().splitlines()]
            return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]

        self.start_shop()
        self.assertEqual(listeners(self.lab.server), [f"0100007F:{self.lab.port:04X}"])
        self.assertEqual([listeners(it) for it in self.lab.controllers], [[], [], []])

    def test_a_group_stays_healthy_after_a_drain_and_after_a_rollout(self):
        lab = self.lab
        self.start_shop()
        lab.add(budget("shop-budget", "shop", minAvailable=1))
        lab.await_budget("shop-budget", disruptionsAllowed=2)
        self.assert_quiet("web")

        drained = lab.pods("shop")[0]["spec"]["nodeName"]
        self.assertIn("evicted", lab.kubectl("drain", drained, "--timeout=60s"))
        lab.kubectl("uncordon", drained)
        lab.await_rollout("shop")
        self.assert_quiet("web")

        lab.kubectl("set", "image", "deployment/shop", "app=example.com/app:2")
        lab.await_rollout("shop")
        self.assert_quiet("web")

    def test_a_dead_node_is_named_with_the_words_of_the_node_controller(self):
        self.start_shop()
        self.lab.kill_node("web-1")
        said = condition(self.lab.read("Node", "web-1"), "Ready")["message"]
        self.assertEqual(said, "Kubelet stopped posting node status.")

        report = self.report(minutes=LATER)
        finding = self.finding(report["groups"]["web"], "NodesUnusable")
        self.assertEqual([it for it in ["web-0", "web-1", "web-2"] if it in words(finding)], ["web-1"])
        self.assertIn(said.rstrip("."), words(finding))
        self.assertNotEqual(report["groups"]["web"]["health"], "healthy")
        self.assertEqual(report["exit"], int(finding["severity"] == "error"))

    def check_start_up_taint(self, taint):
        self.start_shop()
        # A creation time counts whole seconds, and the new Node must be younger than its peers.
        time.sleep(3)
        self.lab.add_nodes("web", "web-new", taint=taint)
        self.assertEqual(alarms(self.report()["groups"]["web"]), [])

        finding = self.finding(self.report(minutes=LATER)["groups"]["web"], "NodesUnhealthy")
        self.assertIn(taint, words(finding))
        self.assertIn("web-new", words(finding))

    def test_a_known_start_up_taint_that_stays_is_named(self):
        self.check_start_up_taint("node.cilium.io/agent-not-ready")

    def test_an_unknown_taint_that_stays_on_the_newest_node_is_named(self):
        self.check_start_up_taint("example.com/quince")

    def test_a_pod_that_fits_nowhere_and_selects_no_group_blames_no_group(self):
        lab = self.lab
        self.start_shop()
        lab.add_nodes("db", "db-0")
        lab.add(deployment("giant", 1, None, cpu="64"))
        refusal = until("the scheduler", lambda: next((condition(it, "PodScheduled") for it in lab.pods("giant")), {}))
        self.assertRegex(refusal["message"], "Insufficient cpu.*preemption")

        report = self.report(minutes=LATER)
        finding = self.finding(report, "PodsPending")
        self.assertEqual((finding["severity"], report["exit"]), ("warning", 0))
        self.assertIn("Insufficient cpu", words(finding))
        self.assertNotIn("preemption", words(finding).lower())
        for group in ["web", "db"]:
            self.assert_healthy(report["groups"][group])

    def test_a_drain_that_a_budget_holds_names_the_budget(self):
        lab = self.lab
        self.start_shop()
        lab.add(budget("keep-all", "shop", minAvailable=3))
        lab.await_budget("keep-all", currentHealthy=3, disruptionsAllowed=0)
        held = lab.pods("shop")[0]["spec"]["nodeName"]
        with self.assertRaisesRegex(AssertionError, "would violate the pod's disruption budget"):
            lab.kubectl("drain", held, "--timeout=2s")
        self.assertTrue(lab.read("Node", held)["spec"]["unschedulable"])

        finding = self.finding(self.report(minutes=LATER)["groups"]["web"], "DrainBlocked")
        self.assertIn("keep-all", words(finding))

    def test_a_blocked_drain_names_exactly_the_pods_that_the_api_server_refuses_to_evict(self):
        lab = self.lab
        lab.add_nodes("web", "web-0")
        apps = {"twice": True, "spare": True, "released": False, "kept": False}
        lab.add(*(deployment(app, 1, "web", ready=ready) for app, ready in apps.items()))
        # The budgets come last, because the controller updates only one of a pod's budgets when the pod changes.
        until("the pods to run", lambda: [it["status"]["phase"] for it in lab.every("Pod")] == ["Running"] * len(apps))
        lab.add(
            budget("first", "twice", maxUnavailable=1),
            budget("second", "twice", minAvailable=0),
            budget("roomy", "spare", maxUnavailable=1),
            budget("lenient", "released", minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow"),
            budget("strict", "kept", minAvailable=1),
        )
        for name, allowed in {"first": 1, "second": 1, "roomy": 1, "lenient": 0, "strict": 0}.items():
            lab.await_budget(name, expectedPods=1, disruptionsAllowed=allowed)
        lab.add_nodes("web", "web-1")
        lab.kubectl("cordon", "web-0")
        pods = {it["metadata"]["labels"]["app"]: it["metadata"]["name"] for it in lab.every("Pod")}
        refused = {app for app, pod in pods.items() if not lab.may_evict(pod)}
        self.assertEqual(refused, {"twice", "kept"})

        finding = self.finding(self.report(minutes=LATER)["groups"]["web"], "DrainBlocked")
        self.assertEqual({app for app, pod in pods.items() if pod in words(finding)}, refused, finding)

    def test_a_role_that_may_not_read_nodes_fails_the_check(self):
        lab = self.lab
        self.start_shop()
        core = [it["name"] for it in lab.call("GET", "/api/v1")["resources"] if "list" in it["verbs"]]
        groups = [it["name"] for it in lab.call("GET", "/apis")["groups"]]
        rules = [
            {"apiGroups": [""], "resources": [it for it in core if it != "nodes"], "verbs": ["get", "list"]},
            {"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list"]},
        ]
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "reader"}}
        lab.create(role | {"rules": rules})
        lab.kubectl("create", "serviceaccount", "reader")
        lab.kubectl("create", "clusterrolebinding", "reader", "--clusterrole=reader", "--serviceaccount=default:reader")
        kubeconfig = lab.write_kubeconfig("reader", lab.kubectl("create", "token", "reader").strip())
        self.assertIn("shop", run("kubectl", f"--kubeconfig={kubeconfig}", "get", "--raw", "/api/v1/pods").stdout)

        done = self.explain("--check", kubeconfig=kubeconfig)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        self.assertRegex(" ".join(done.stdout.splitlines()[:5]), "(?i)nodes.*forbidden|forbidden.*nodes")
        report = self.report(kubeconfig=kubeconfig)
        self.assertEqual([name for name, it in report["groups"].items() if it["health"] == "healthy"], [])

    def test_watch_and_wait_follow_an_upgrade_with_a_surge(self):
        lab = self.lab
        lab.add_nodes("web", "old-0", "old-1", version="v1.33.4")
        lab.add(deployment("shop", 2, "web"), budget("shop", "shop", maxUnavailable=1))
        lab.await_rollout("shop")
        watch, wait = OnTerminal(lab), Follower(lab, "wait", "-g", "web", "--for", "version=1.34", "--interval", "1s")
        self.addCleanup(watch.child.kill)
        self.addCleanup(wait.kill)
        watch.shows("Healthy")
        wait.shows("0 of 2 nodes have kubelet 1.34")

        def remove(name):
            lab.kubectl("drain", name)
            lab.kubectl("delete", "node", name)

        lab.add_nodes("web", "new-0", version="v1.34.1")
        self.assertEqual(watch.shows("ready: 2 → 3")[1], "web  0 of 2 nodes done, no estimate yet")
        remove("old-0")
        self.assertRegex(watch.shows("old-0 disappeared")[1], r"^web  1 of 2 nodes done, \d+s each")
        lab.add_nodes("web", "new-1", version="v1.34.1")
        lab.kubectl("cordon", "old-1")
        self.assertIn("1 of 2 nodes done", watch.shows("now: old-1 (Cordoned)")[1])
        self.assertIsNone(wait.child.poll())
        remove("old-1")
        self.assertEqual(wait.child.wait(30), 0, wait.output())
        self.assertNotIn("nodes done", "".join(watch.shows("old-1 disappeared")))
