"""The real eviction API, the real scheduler and the real `kubectl drain` are the oracles of `can-drain`."""

import atexit
import json
import os
import sys
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random

import setups
from harness import BINARY, run, until
from lab import ALIVE, Lab, condition, deployment, node, taints

SEED = int(os.environ.get("DRAIN_SEED", "1"))
BUDGET_SETUPS = 300
ISLANDS = int(os.environ.get("DRAIN_ISLANDS", "80"))


def in_parallel(function, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


def full_name(item):
    return f"{item['metadata']['namespace']}/{item['metadata']['name']}"


class Oracles(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        stack = self.enterContext(ExitStack())
        self.lab = Lab(stack, lease_seconds=200)
        # unittest skips the clean-up when the run is interrupted.
        atexit.register(stack.close)

    def ask(self, command, *flags, kubeconfig=None, codes=(0, 1)):
        done = run(BINARY, command, "--kubeconfig", kubeconfig or self.lab.kubeconfig, *flags, codes=codes)
        self.assertNotIn(setups.SECRET, done.stdout + done.stderr)
        return done

    def can_drain(self, *flags, **options):
        done = self.ask("can-drain", "-o", "json", *flags, **options)
        answer = json.loads(done.stdout)
        self.assertEqual(done.returncode, int(answer["verdict"] != "yes"))
        return answer

    def everywhere(self, path):
        return self.lab.call("GET", path)["items"]

    def at_rest(self, probe):
        """Gives the probe's result once it is true, and has stayed the same for two seconds."""

        def stays():
            first = probe()
            time.sleep(2 if first else 1)
            return first and first == probe() and first

        return until("the cluster to come to rest", stays, seconds=300)

    def test_the_verdict_on_budgets_equals_the_dry_run_of_the_eviction_api(self):
        lab, random = self.lab, Random(SEED)
        homes = [f"web-{it}" for it in range(30)]
        lab.add_nodes("web", *homes)
        silent = node("silent", "web", None, "")
        del silent["metadata"]["labels"][ALIVE]
        lab.add(silent)
        names = [f"setup-{it}" for it in range(BUDGET_SETUPS)]
        made = [setups.budget_setup(random, name, random.choice(homes), "silent") for name in names]
        workloads, budgets = ([item for setup in made for item in setup[part]] for part in [0, 1])
        in_parallel(lab.add, map(setups.namespace_of, names))
        until("the service accounts", lambda: len(self.everywhere("/api/v1/serviceaccounts")) >= len(names) + 4)
        in_parallel(lab.add, workloads)
        expected = sum(it["spec"].get("replicas", 1) for it in workloads)

        def have_started():
            time.sleep(1)
            pods = self.everywhere("/api/v1/pods")
            return sum(it["status"]["phase"] == "Running" or it["spec"]["nodeName"] == "silent" for it in pods)

        until("the pods to start", lambda: have_started() == expected, seconds=300)
        for item in workloads:
            if item["metadata"]["name"] == "terminating":
                lab.call("DELETE", f"/api/v1/namespaces/{item['metadata']['namespace']}/pods/terminating")
        in_parallel(lab.add, budgets)

        def statuses():
            return [it["status"] for it in self.everywhere("/apis/policy/v1/poddisruptionbudgets")]

        # A budget whose pods have no controller never gets an observedGeneration, but it gets a condition.
        before = self.at_rest(lambda: all(it.get("conditions") for it in statuses()) and statuses())
        answer = self.can_drain("-g", "web")
        pods = self.everywhere("/api/v1/pods")
        allowed = in_parallel(lambda it: lab.may_evict(it["metadata"]["name"], it["metadata"]["namespace"]), pods)
        self.assertEqual(statuses(), before)

        refused = {full_name(pod) for pod, may in zip(pods, allowed, strict=True) if not may}
        blockers = [it for it in answer["blockers"] if it["code"].startswith("Budget")]
        self.assertEqual({it["pod"] for it in blockers}, refused)
        blocked = len({name.split("/")[0] for name in refused})
        self.assertTrue(60 < blocked < BUDGET_SETUPS - 60, blocked)
        self.assertEqual({it["code"] for it in blockers}, {"BudgetUsedUp", "BudgetNeverAllows"})
        print(f"\n{len(pods)} pods, {len(refused)} refused, in {blocked} of {len(names)} set-ups", file=sys.stderr)

    def build(self, islands):
        lab = self.lab
        high = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 9}
        in_parallel(lab.add, [high, *(item for it in islands for item in it.nodes + it.volumes)])

        def is_prepared():
            time.sleep(1)
            claims = self.everywhere("/api/v1/persistentvolumeclaims")
            are_bound = all(it["status"]["phase"] == "Bound" for it in claims)
            return are_bound and not any("node.kubernetes.io/not-ready" in taints(it) for it in lab.every("Node"))

        until("the nodes and the claims", is_prepared, seconds=300)
        in_parallel(lab.add, [item for it in islands for item in it.pods])
        until("the pods to run", lambda: all(condition(it, "Ready") for it in lab.every("Pod")), seconds=300)
        in_parallel(lab.add, [item for it in islands for item in it.controllers])

        def is_managed():
            pods = [it for it in lab.every("Pod") if it["metadata"]["labels"]["app"] != "filler"]
            are_counted = all(it["status"]["disruptionsAllowed"] for it in lab.every("PodDisruptionBudget"))
            return are_counted and all("ownerReferences" in it["metadata"] for it in pods)

        self.at_rest(is_managed)

    def test_the_scheduler_places_no_pod_that_has_nowhere_to_go_and_a_drain_finishes_after_a_yes(self):
        lab, random = self.lab, Random(SEED)
        islands = [setups.Island(random, f"island{it}") for it in range(ISLANDS)]
        self.build(islands)
        answer = self.can_drain("-g", "drained")
        verdicts = {it["name"]: it["verdict"] for it in answer["nodes"]}
        self.assertLess(Counter(verdicts.values())["unknown"], ISLANDS / 10)
        originals = {it["metadata"]["name"]: it for it in lab.every("Pod")}

        def drain(island):
            if verdicts[island.drained] == "yes":
                lab.kubectl("drain", island.drained, "--timeout=55s")
                return
            lab.kubectl("cordon", island.drained)
            for item in island.pods:
                if item["spec"]["nodeName"] == island.drained:
                    lab.call("DELETE", f"/api/v1/namespaces/default/pods/{item['metadata']['name']}")

        in_parallel(drain, islands)
        moved = sum(it["spec"]["nodeName"] in verdicts for it in originals.values())

        def places():
            pods = [it for it in lab.every("Pod") if it["metadata"]["name"] not in originals]
            is_decided = [
                "nodeName" in it["spec"] or condition(it, "PodScheduled") and "nominatedNodeName" not in it["status"]
                for it in pods
            ]
            found = sorted((it["metadata"]["labels"]["app"], "nodeName" in it["spec"]) for it in pods)
            return len(pods) == moved and all(is_decided) and found

        successors = self.at_rest(places)
        placed = {app for app, has_node in successors if has_node}
        with_pending = {f"{app.split('-')[0]}-0" for app, has_node in successors if not has_node}
        nowhere = [it for it in answer["blockers"] if it["code"] == "NowhereToGo"]
        apps = {originals[it["pod"].split("/")[1]]["metadata"]["labels"]["app"] for it in nowhere}
        self.assertGreater(len(apps), ISLANDS / 10)
        self.assertEqual(apps & placed, set())
        self.assertEqual({name for name, verdict in verdicts.items() if verdict == "no"} - with_pending, set())

        warned = {it["node"] for it in answer["cautions"] if it["code"] in ("NotEvaluated", "RoomIsTight")}
        outcomes = Counter(
            f"{verdict}{' with a caution' * (verdict == 'yes' and name in warned)}, "
            + ("a pod stayed Pending" if name in with_pending else "all pods were placed")
            for name, verdict in verdicts.items()
        )
        print(f"\n{len(nowhere)} pods had nowhere to go; {dict(sorted(outcomes.items()))}", file=sys.stderr)

    def test_a_reader_gets_the_answer_from_few_pods_and_a_saved_snapshot_gives_the_same(self):
        lab = self.lab
        lab.add_nodes("db", "db-0", "db-1")
        lab.add_nodes("web", "web-0")
        lab.add(*setups.volume("data", setups.requirement(setups.HOSTNAME, "In", "db-1")))
        until("the claim", lambda: self.everywhere("/api/v1/persistentvolumeclaims")[0]["status"]["phase"] == "Bound")
        spec = setups.pod_spec("1") | {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
        lab.add(setups.replica_set("default", "pg", {"app": "pg"}, 1, spec))
        lab.add(deployment("shop", 2, "web"), deployment("typo", 1, "wbe"))
        lab.await_rollout("shop")
        until("pg to run", lambda: [it["status"]["phase"] for it in lab.pods("pg")] == ["Running"])
        lab.kubectl("apply", "-f", "-", stdin=run(BINARY, "rbac").stdout)
        reader = lab.account("reader", "clusterrolebinding", "--clusterrole=nodegroup-status-reader")

        live = self.can_drain("-g", "db", kubeconfig=reader)
        self.assertEqual([(it["code"], it["node"]) for it in live["blockers"]], [("NowhereToGo", "db-1")])
        self.assertIn("its volume data is on the node db-1", live["blockers"][0]["message"])
        saved = self.ask("collect", "--pods", "-g", "db", kubeconfig=reader, codes=(0,)).stdout
        self.assertNotIn("shop-", saved)
        again = run(BINARY, "can-drain", "-g", "db", "-o", "json", stdin=saved, codes=(1,)).stdout
        self.assertEqual(json.loads(again) | {"time": ""}, live | {"time": ""})
        for snapshot, name in [(saved, "web"), (self.ask("collect").stdout, "db-0")]:
            self.assertRegex(run(BINARY, "can-drain", "-g", name, stdin=snapshot, codes=(1,)).stdout, "^Unknown")

        self.assertIn("1 of 8 requested", self.ask("explain", "-g", "db", kubeconfig=reader).stdout)
        self.assertIn("Yes: db-0 can be drained", self.ask("explain", "-g", "db-0", kubeconfig=reader).stdout)
        typo, shop = (full_name(lab.pods(app)[0]) for app in ["typo", "shop"])
        suggestion = self.ask("explain", "--pod", typo, "-o", "jsonpath={.suggestion}", kubeconfig=reader).stdout
        self.assertIn("nodegroup=web, of the group web", suggestion)
        self.assertIn("is on the node web-0", self.ask("explain", "--pod", shop, kubeconfig=reader).stdout)
        self.assertIn(f"did you mean {shop}?", self.ask("explain", "--pod", shop[:-1], codes=(2,)).stderr)

        for hidden, other in [("pods", "poddisruptionbudgets"), ("poddisruptionbudgets", "pods")]:
            lab.kubectl("create", "clusterrole", other, "--verb=list", f"--resource=nodes,{other}")
            limited = lab.account(other, "clusterrolebinding", f"--clusterrole={other}")
            answer = self.can_drain("-g", "db-0", kubeconfig=limited)
            self.assertEqual(answer["verdict"], "unknown")
            self.assertRegex(answer["unknown"][0].lower(), f"{hidden} could not be read: listing is forbidden")
