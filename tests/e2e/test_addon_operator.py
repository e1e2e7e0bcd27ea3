"""The shipped module under the real addon-operator."""

import json

from case import Case, ready, secrets, staffed
from harness import OWN, Operator, until


class AddonOperator(Case):
    def test_status_follows_the_helm_run_and_a_change(self):
        cluster = self.start_cluster()
        kubeconfig = cluster.deploy("deploy")
        # What addon-operator needs for itself: its own ConfigMap, and Helm's release.
        cluster.kubectl("create", "role", "addon-operator", "-n", OWN, "--verb=*", "--resource=configmaps,secrets")
        cluster.kubectl(
            "create",
            "rolebinding",
            "addon-operator",
            "-n",
            OWN,
            "--role=addon-operator",
            f"--serviceaccount={OWN}:{OWN}",
        )
        cluster.kubectl("create", "configmap", "addon-operator", "-n", OWN)
        cluster.create(*secrets(worker="one"), *staffed("worker", 2))
        self.operator = Operator(cluster, kubeconfig, addon=True)

        self.expect("worker", nodes=2, ready=2, upToDate=2)
        bindings = lambda: {it["binding"] for path in self.operator.contexts() for it in json.loads(path.read_text())}
        self.eventually(lambda: "afterHelm" in bindings(), True)
        until("the release", lambda: cluster.get("configmap", "nodegroup-status-module", "-n", OWN).get("data"))

        cluster.patch("node", "worker-0", {"status": ready(False)})
        self.expect("worker", nodes=2, ready=1)
        self.assert_no_credential(self.operator.log.read_text())
