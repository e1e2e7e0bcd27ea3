"""Karpenter, Gardener and OpenShift, through the real kubectl and API server."""

import json
import subprocess

from case import Case, kubernetes, ready
from harness import BINARY, ROOT, clean_env, run, small_crd, until

DATA = ROOT / "testdata"
NOW = "2026-12-25T09:05:38Z"
MACHINE_API = "machine.openshift.io"
CONFIG_API = "machineconfiguration.openshift.io"
KARPENTER = [("karpenter.sh", "v1", kind, "Cluster") for kind in ["NodePool", "NodeClaim"]]
GARDENER = [
    ("machine.sapcloud.io", "v1alpha1", "MachineDeployment", "Namespaced"),
    ("machine.sapcloud.io", "v1alpha1", "Machine", "Namespaced"),
    ("extensions.gardener.cloud", "v1alpha1", "Worker", "Namespaced"),
]
POOLS = [
    (CONFIG_API, "v1", "MachineConfigPool", "Cluster"),
    (CONFIG_API, "v1", "MachineConfig", "Cluster"),
    ("config.openshift.io", "v1", "ClusterVersion", "Cluster"),
]
MACHINES = [
    *[(MACHINE_API, "v1beta1", kind, "Namespaced") for kind in ["MachineSet", "Machine", "MachineHealthCheck"]],
    (MACHINE_API, "v1", "ControlPlaneMachineSet", "Namespaced"),
]


def objects_in(*paths):
    """The items of a typed list get the list's type."""
    typed = '.apiVersion as $v | (.kind | rtrimstr("List")) as $k | .items[] | {apiVersion: $v, kind: $k} + .'
    program = f"map(if .items then {typed} end)"
    return json.loads(run("gojq", "--yaml-input", "--slurp", program, *(DATA / path for path in paths)).stdout)


def json_objects(*paths):
    """Reads files that have one JSON object on each line."""
    return [json.loads(line) for path in paths for line in (DATA / path).read_text().splitlines()]


class Platforms(Case):
    def serve(self, kinds):
        """The CRDs have no status subresource, so that an object can be created with its status."""
        cluster = self.start_cluster([])
        crds = [small_crd(group, [version], kind, scope) for group, version, kind, scope in kinds]
        for crd in crds:
            del crd["spec"]["versions"][0]["subresources"]
        cluster.create(*crds)
        cluster.install_crds([])
        self.resources = ",".join(["nodes", "events", *(crd["metadata"]["name"] for crd in crds)])
        self.namespaces = {"default"}
        return cluster

    def replace_all(self, objects):
        """Pods, their Events and budgets are left out, because the API server would drop the status of those objects."""
        self.cluster.kubectl("delete", self.resources, "--all", "--all-namespaces")
        objects = [item for item in objects if not item.get("involvedObject", item)["kind"].startswith("Pod")]
        for item in objects:
            item.get("status", {}).pop("nodeInfo", None)
            metadata = item["metadata"]
            for key in ["resourceVersion", "uid", "finalizers"]:
                metadata.pop(key, None)
            for owner in metadata.get("ownerReferences", []):
                owner["uid"] = "any"
            if (namespace := metadata.get("namespace", "default")) not in self.namespaces:
                self.cluster.kubectl("create", "namespace", namespace)
                self.namespaces.add(namespace)
        self.cluster.create(*objects)

    def findings(self, text, *flags):
        explanation = json.loads(run(BINARY, "explain", "-o", "json", *flags, stdin=text).stdout)
        address = f" --kubeconfig={self.cluster.kubeconfig} --context=it"
        return json.loads(json.dumps([explanation["groups"], explanation["findings"]]).replace(address, ""))

    def assert_collect_loses_nothing(self, objects, code, now=NOW):
        self.replace_all(objects)
        whole = self.cluster.kubectl("get", self.resources, "-A", "-o", "json")
        collected = run(BINARY, "collect", "--kubeconfig", self.cluster.kubeconfig).stdout
        self.assertNotIn("canary", collected)
        found = self.findings(collected, "--now", now)
        self.assertEqual(found, self.findings(whole, "--assume-complete", "--now", now))
        self.assertIn(code, json.dumps(found))

    def assert_wait_follows(self, group, progress, finish):
        log = self.cluster.home / "wait.log"
        command = [BINARY, "wait", "-g", group, "--for", "settled", "--interval", "300ms"]
        with log.open("w") as out:
            wait = subprocess.Popen(
                [*command, "--kubeconfig", self.cluster.kubeconfig], stdout=out, stderr=out, env=clean_env()
            )
        self.stack.enter_context(wait)
        self.stack.callback(wait.terminate)
        until("the first poll", lambda: progress in log.read_text())
        finish()
        self.assertEqual(wait.wait(60), 0, log.read_text())

    def test_karpenter(self):
        cluster = self.serve(KARPENTER)
        self.assert_collect_loses_nothing(objects_in("karpenter/start/input.yaml"), "NoCompatibleInstanceTypes")
        for scene, code in [
            ("scale-down-blocked", "ScaleDownBlocked"),
            ("insufficient-capacity", "InsufficientInstanceCapacity"),
            ("nodeclass-missing", "kwoknodeclass"),
            ("drift-budget", "budgets[0]"),
        ]:
            with self.subTest(scene):
                objects = objects_in(f"recordings/controllers/karpenter-{scene}.json")
                self.assert_collect_loses_nothing(objects, code, "2026-12-29T05:15:18Z")

        def finish():
            for name in self.names("nodeclaims"):
                status = {"conditions": [{"type": "Initialized", "status": "True"}]}
                cluster.kubectl("patch", "nodeclaim", name, "--type=merge", "-p", json.dumps({"status": status}))
            cluster.kubectl("annotate", "nodeclaims", "--all", "karpenter.sh/nodepool-hash-")

        cluster.kubectl("patch", "nodepool", "budget", "--type=merge", "-p", '{"status": {"conditions": []}}')
        self.assert_wait_follows("budget", "0 of 2 nodes are up to date", finish)

    def test_gardener(self):
        self.serve(GARDENER)
        self.assert_collect_loses_nothing(json_objects("gardener/seed/input.json"), "KernelDeadlock")
        self.assert_collect_loses_nothing(objects_in("recordings/controllers/gardener-rollout-paused.json"), "Paused")

    def test_openshift(self):
        self.serve(POOLS + MACHINES)
        self.assert_collect_loses_nothing(json_objects("openshift/machines/input.json"), "RemediationBlocked")
        files = [f"openshift/pools/{name}.json" for name in ["nodes", "pools", "machines"]]
        self.assert_collect_loses_nothing(json_objects(*files), "NodeDegraded")

    def test_openshift_without_the_machine_api_in_an_upgrade(self):
        cluster = self.serve(POOLS)
        self.assert_collect_loses_nothing(json_objects("openshift/pools/upgrade.json"), "the upgrade to 4.19.1")
        release = f"{CONFIG_API}/release-image-version=4.19.1"
        self.assert_wait_follows(
            "control-plane",
            "0 of 1 nodes are up to date",
            lambda: cluster.kubectl("annotate", "--overwrite", "machineconfig", "rendered-master-a", release),
        )

    def test_an_account_that_may_list_only_nodes_still_sees_the_pools(self):
        cluster = self.serve(KARPENTER)
        cluster.create(kubernetes("v1", "Node", "a", {"labels": {"karpenter.sh/nodepool": "web"}}, status=ready()))
        cluster.kubectl("create", "clusterrole", "nodes", "--verb=list", "--resource=nodes")
        cluster.kubectl("create", "clusterrolebinding", "nodes", "--clusterrole=nodes", "--user=ann")
        as_ann = ["--kubeconfig", cluster.kubeconfig, "--", "--as=ann"]
        self.assertIn("may have karpenter groups", run(BINARY, "explain", "--check", *as_ann, codes=(1,)).stdout)
        run(BINARY, "wait", "-g", "web", "--for", "ready", "--interval", "300ms", "--timeout", "60s", *as_ann)
