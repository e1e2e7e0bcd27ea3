"""`collect` with the real kubectl and API server."""

import json

from case import POOLS, QUOTA, Case, failure, secrets, staffed
from harness import BINARY, run


class Collect(Case):
    def collect(self, kubeconfig, codes=(0,)):
        return run(
            BINARY, "collect", "--", "--kubeconfig", kubeconfig, f"--cache-dir={self.cluster.home}/cache", codes=codes
        )

    def explain(self, snapshot):
        return json.loads(run(BINARY, "explain", "-o", "json", stdin=snapshot).stdout)

    def test_a_kind_that_is_not_served_is_none_and_a_forbidden_one_is_unknown(self):
        cluster = self.start_cluster(["nodegroup", "mcm"])
        cluster.create(*secrets(worker="one"), *staffed("worker", 2))
        cluster.patch(POOLS, "worker", failure("worker-1", QUOTA))

        collected = self.collect(cluster.kubeconfig)
        self.assert_no_credential(collected.stdout + collected.stderr)
        snapshot = json.loads(collected.stdout)
        self.assertEqual((snapshot["capi_instances"], snapshot["unknown"]), ([], {}))
        self.assertIn("managedFields", snapshot["ngs"][0]["metadata"])
        explanation = self.explain(collected.stdout)
        self.assertEqual((explanation["time"], explanation["timeSource"]), (snapshot["collectedAt"], "collected"))
        [worker] = explanation["groups"]
        self.assertEqual([worker["status"][key] for key in ["instances", "upToDate", "max"]], [2, 2, 5])
        self.assertEqual(worker["failures"][0]["class"], "Quota")

        cluster.kubectl(
            "create", "clusterrole", "viewer", "--verb=list", f"--resource=nodes,nodegroups.deckhouse.io,{POOLS}"
        )
        cluster.kubectl("create", "serviceaccount", "viewer")
        cluster.kubectl(
            "create", "clusterrolebinding", "viewer", "--clusterrole=viewer", "--serviceaccount=default:viewer"
        )
        collected = self.collect(
            cluster.write_kubeconfig("viewer", cluster.kubectl("create", "token", "viewer").strip()), codes=(1,)
        )
        self.assertIn("MCM Machines unknown: listing is forbidden", collected.stderr)
        [worker] = self.explain(collected.stdout)["groups"]
        self.assertEqual(
            [worker["status"][key] for key in ["nodes", "instances", "upToDate", "max"]], [2, None, None, None]
        )
        patches = run(BINARY, "--assume-complete", "-o", "ops", stdin=collected.stdout, codes=(1,))
        self.assertEqual(patches.stdout, "")

        cluster.server.kill()
        self.assertEqual(self.collect(cluster.kubeconfig, codes=(2,)).stdout, "")

    def test_without_kubectl_it_says_so(self):
        done = run(BINARY, "collect", "--", "-v=0", env={"PATH": "/nonexistent"}, codes=(2,))
        self.assertEqual(
            (done.stdout, done.stderr), ("", "nodegroup-status: error: kubectl is not on PATH; install it\n")
        )
