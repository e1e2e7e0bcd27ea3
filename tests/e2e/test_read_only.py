"""The sources that are only read, through the real kubectl and API server."""

import json
import time

from case import PASSWORD, Case, kubernetes, ready, secrets, staffed
from following import Follower
from harness import BINARY, OWN, ROOT, run, small_crd

RECORDINGS = ROOT / "testdata/recordings"
API = "cluster.x-k8s.io"
KINDS = ["Cluster", "MachineDeployment", "MachineSet", "MachinePool", "Machine", "MachineHealthCheck"]


def objects_in(path):
    return json.loads(run("gojq", "--yaml-input", "--slurp", "map(.items[]? // .)", path).stdout)


class ReadOnly(Case):
    def serve(self, version, crds=()):
        """The CRDs have no status subresource, so that an object can be created with its status."""
        cluster = self.start_cluster(crds)
        served = [small_crd(API, [version], kind, "Namespaced") for kind in KINDS]
        served.append(small_crd(f"controlplane.{API}", [version], "KubeadmControlPlane", "Namespaced"))
        for crd in served:
            del crd["spec"]["versions"][0]["subresources"]
        cluster.create(*served)
        cluster.install_crds([])
        cluster.kubectl("create", "namespace", "tenant")
        return cluster

    def replace_all(self, objects):
        self.cluster.kubectl("delete", ",".join([*KINDS, "KubeadmControlPlane"]), "-n", "tenant", "--all")
        for item in objects:
            metadata = item["metadata"]
            for key in ["resourceVersion", "uid", "finalizers"]:
                metadata.pop(key, None)
            for owner in metadata.get("ownerReferences", []):
                owner.update({"apiVersion": item["apiVersion"], "uid": "any"})
        self.cluster.create(*objects)

    def collect(self, *flags, codes=(0,)):
        return run(BINARY, "collect", "--kubeconfig", self.cluster.kubeconfig, *flags, codes=codes).stdout

    def explain(self, text, *flags):
        explanation = json.loads(run(BINARY, "explain", "-o", "json", *flags, stdin=text).stdout)
        address = f" --kubeconfig={self.cluster.kubeconfig} --context=it"
        return json.loads(json.dumps([explanation["groups"], explanation["findings"]]).replace(address, ""))

    def test_what_is_collected_tells_all_that_the_whole_objects_do(self):
        for version in ["v1beta1", "v1beta2"]:
            cluster = self.serve(version)
            paths = [path.with_suffix(".json") for path in (RECORDINGS / f"cluster-api-{version}").glob("*.txt")]
            self.assertEqual(len(paths), 10)
            if version == "v1beta2":
                paths += [ROOT / f"testdata/cluster-api/{name}/input.yaml" for name in ["owners", "troubles"]]
            for path in paths:
                with self.subTest(path):
                    self.replace_all(objects_in(path))
                    whole = cluster.kubectl("get", ",".join([*KINDS, "KubeadmControlPlane"]), "-A", "-o", "json")
                    now = ["--now", json.loads(collected := self.collect())["collectedAt"]]
                    self.assertNotIn("canary", collected)
                    self.assertEqual(self.explain(collected, *now), self.explain(whole, "--assume-complete", *now))

    def test_a_tenant_follows_a_rollout_and_no_variable_is_collected(self):
        cluster = self.serve("v1beta2")
        rollout = objects_in(RECORDINGS / "cluster-api-v1beta2/rollout.json")
        rollout[0]["spec"]["topology"] = {"variables": [{"name": "cloud", "value": PASSWORD}]}
        self.replace_all(rollout)
        self.assert_no_credential(self.collect())

        # The tenant's account has exactly the rules that `rbac -n` prints.
        cluster.kubectl("apply", "-f", "-", stdin=run(BINARY, "rbac", "-n", "tenant").stdout)
        kubeconfig = cluster.account("tenant", "rolebinding", "-n", "tenant", "--role=nodegroup-status-reader")
        own = ["-n", "tenant", "--kubeconfig", kubeconfig]
        wait = Follower(cluster, "wait", "-g", "tenant/workers", "--for", "settled", "--interval", "300ms", *own)
        watch = Follower(cluster, "watch", *own)
        wait.shows("0 of 2 nodes are up to date")
        watch.shows("tenant/workers  the group is present")
        self.replace_all(objects_in(RECORDINGS / "cluster-api-v1beta2/healthy.json"))
        self.assertEqual(wait.child.wait(60), 0, wait.output())
        self.assertNotIn("nodegroup-status: ", watch.output())

        collected = run(BINARY, "collect", *own)
        self.assertEqual((collected.stderr, json.loads(collected.stdout)["unknown"]), ("", {}))
        states = ["-o", "jsonpath={.groups[*].health}"]
        of_admin = run(BINARY, "explain", "--kubeconfig", cluster.kubeconfig, *states).stdout
        self.assertEqual(run(BINARY, "explain", "--check", *own, *states).stdout, of_admin)
        self.assertIn("add -n", run(BINARY, "explain", "--check", "--kubeconfig", kubeconfig, codes=(1,)).stderr)

        # The management cluster's own Nodes must not stand in for a group that the namespace does not have.
        cluster.create(kubernetes("v1", "Node", "own-0", status=ready()))
        elsewhere = ["-n", "other", "--kubeconfig", cluster.kubeconfig]
        self.assertIn("has no node groups", run(BINARY, "explain", "--check", *elsewhere, codes=(1,)).stdout)

    def test_deckhouses_own_account_need_not_see_other_namespaces(self):
        cluster = self.serve("v1beta2", ["nodegroup", "mcm"])
        cluster.create(*secrets(worker="one"), *staffed("worker", 1))
        self.assertNotIn("cluster_api_clusters", json.loads(self.collect()))
        healthy = objects_in(RECORDINGS / "cluster-api-v1beta2/healthy.json")
        self.replace_all([item for item in healthy if item["kind"] != "MachineDeployment"])
        self.assertIn("cluster_api_clusters", json.loads(self.collect()))
        self.replace_all(healthy)
        groups, _ = self.explain(self.collect())
        self.assertEqual([group["name"] for group in groups], ["batch", "lab-machines", "worker", "workers"])

        kubeconfig = cluster.deploy("deploy")
        cluster.kubectl("create", "clusterrole", "secrets", "--verb=get", "--resource=secrets")
        cluster.kubectl("create", "clusterrolebinding", "secrets", "--clusterrole=secrets", f"--serviceaccount={OWN}:{OWN}")
        collected = run(BINARY, "collect", "--kubeconfig", kubeconfig).stdout
        self.assertIn(
            "cluster-api groups (listing is forbidden)",
            run(BINARY, "explain", "--check", stdin=collected).stdout.replace("\n", " "),
        )

    def test_any_other_cluster_has_groups_by_label_and_the_autoscalers_word(self):
        cluster = self.start_cluster([])
        labels = {"cloud.google.com/gke-nodepool": "web", "team": "shop"}
        cluster.create(kubernetes("v1", "Node", "gke-lab-web-11111111-x7k2", {"labels": labels}, status=ready()))
        live = [BINARY, "explain", "--check", "--kubeconfig", cluster.kubeconfig]
        self.assertIn("1 node group: 1 healthy", run(*live).stdout)
        self.assertIn("shop ", run(*live, "--group-label", "team").stdout)
        run(BINARY, "wait", "-g", "web", "--for", "ready", "--interval", "300ms", "--kubeconfig", cluster.kubeconfig)

        [status] = [
            item for item in objects_in(ROOT / "testdata/autoscaler/yaml/input.yaml") if item["kind"] == "ConfigMap"
        ]
        status["metadata"]["name"] = "cluster-autoscaler-status"
        cluster.create(status)
        collected = self.collect()
        self.assertNotIn("canary", collected)
        (gpu, _, web), _ = self.explain(collected, "--now", "2026-12-25T09:05:38Z")
        self.assertEqual((gpu["findings"][0]["code"], web["status"]["desired"]), ("ScaleUpBlocked", 2))

    def test_wait_does_not_pass_a_target_that_the_autoscaler_has_reset_to_0(self):
        cluster = self.start_cluster([])
        status = f"""time: {time.strftime("%F %T", time.gmtime())} +0000 UTC
autoscalerStatus: Running
nodeGroups:
- name: gpu
  health: {{status: Healthy, cloudProviderTarget: 0, minSize: 0, maxSize: 5}}
  scaleUp: {{status: Backoff, backoffInfo: {{errorCode: QUOTA_EXCEEDED}}}}
"""
        metadata = {"namespace": "kube-system"}
        cluster.create(kubernetes("v1", "ConfigMap", "cluster-autoscaler-status", metadata, data={"status": status}))
        wait = [BINARY, "wait", "-g", "gpu", "--for", "ready", "--fail-fast", "--kubeconfig", cluster.kubeconfig]
        self.assertIn("waiting will not help: gpu: a scale-up has failed", run(*wait, codes=(1,)).stdout)
