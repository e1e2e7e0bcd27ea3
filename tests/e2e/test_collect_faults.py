"""`collect` when the way to the API server is broken."""

import json
import os
import signal
import subprocess
from pathlib import Path

from case import MCM_MACHINES, PASSWORD, POOLS, Case, failure, kubernetes, node, secrets, staffed, static_group
from harness import BINARY, MACHINES, clean_env, run, until, write_script
from proxy import Proxy


class Faults(Case):
    def start(self, crds=("nodegroup", "mcm"), prefix=""):
        self.start_cluster(crds).create(*secrets(worker="one"), *staffed("worker", 2))
        self.proxy = Proxy(self.cluster, prefix)

    def collect(self, fault=lambda path: None, code=0, env=None):
        self.proxy.fault = fault
        kubeconfig = self.cluster.write_kubeconfig("proxied", cluster={"server": self.proxy.url})
        return json.loads(run(BINARY, "collect", "--kubeconfig", kubeconfig, codes=(code,), env=env).stdout)

    def test_a_fault_is_never_taken_for_no_objects(self):
        self.start()

        def answer(part, *reply):
            return lambda path: reply if part in path else None

        def stale_discovery(path):
            return (200, '{"kind": "APIGroupList", "groups": []}') if path == "/apis" else None

        with self.subTest("discovery is stale"):
            self.assertEqual(len(self.collect(stale_discovery)["instances"]), 2)
        with self.subTest("discovery is stale and CRDs are forbidden"):
            status = json.dumps({"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Forbidden"})
            forbidden = answer("customresourcedefinitions", 403, status)
            self.assertEqual(len(self.collect(lambda path: stale_discovery(path) or forbidden(path))["instances"]), 2)
        with self.subTest("discovery is down"):
            snapshot = self.collect(lambda path: (503, "wait") if path == "/apis" else None)
            self.assertEqual((len(snapshot["instances"]), snapshot["capi_instances"]), (2, []))
        for situation, fault, kind in [
            ("a list is at 503", answer("v1alpha1/namespaces", 503, "wait"), "instances"),
            ("a proxy's 404 for a list", answer("/apis/machine.sapcloud.io", 404, "no route"), "instances"),
            ("a proxy's 404 for a Secret", answer("/secrets/", 404, "no route"), "zones_count"),
            ("a proxy's page for a list", answer("/nodes", 200, "<html>log in</html>"), "nodes"),
            ("stale and 404", lambda path: stale_discovery(path) or answer("/machines?", 404, "")(path), "instances"),
        ]:
            with self.subTest(situation):
                snapshot = self.collect(fault, code=1)
                self.assertIn(kind, snapshot["unknown"])
                self.assertNotIn(kind, snapshot)
                self.assertEqual(len(snapshot["ngs"]), 1)

        with self.subTest("the token expires in mid-list"):
            expired = [
                (
                    410,
                    json.dumps(
                        {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}
                    ),
                )
            ]

            def expire_once(path):
                if not path.startswith("/api/v1/nodes"):
                    return None
                if expired and "continue=" in path:
                    return expired.pop()
                return self.cluster.request("GET", path.replace("limit=500", "limit=1"))

            names = [item["metadata"]["name"] for item in self.collect(expire_once)["nodes"]]
            self.assertEqual((names, expired), (["worker-0", "worker-1"], []))

        with self.subTest("a group is created between two lists"):
            late = [static_group("late"), node("late-0", "late")]

            def create_after_first_list(path):
                if not late or not any(part in path for part in ["/nodes?", "/nodegroups?"]):
                    return None
                reply = self.cluster.request("GET", path)
                self.cluster.create(late.pop(), late.pop())
                return reply

            patches = json.loads(run(BINARY, stdin=json.dumps(self.collect(create_after_first_list))).stdout)["patches"]
            self.assertEqual(([patch["name"] for patch in patches], late), (["worker"], []))

    def test_a_conversion_webhook_is_down_behind_a_path_prefix(self):
        self.start(["nodegroup", "mcm"], prefix="/k8s/clusters/c-1")
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        versions = [
            {"name": name, "served": True, "storage": name == "v1beta2", "schema": schema}
            for name in ["v1beta1", "v1beta2"]
        ]
        webhook = {
            "conversionReviewVersions": ["v1"],
            "clientConfig": {"url": f"https://127.0.0.1:{self.proxy.server_port}/"},
        }
        spec = {"group": "cluster.x-k8s.io", "scope": "Namespaced", "names": {"kind": "Machine", "plural": "machines"}}
        spec |= {"versions": versions, "conversion": {"strategy": "Webhook", "webhook": webhook}}
        self.cluster.create(
            kubernetes("apiextensions.k8s.io/v1", "CustomResourceDefinition", "machines.cluster.x-k8s.io", spec=spec)
        )
        machine = kubernetes("cluster.x-k8s.io/v1beta2", "Machine", "a", spec={"bootstrap": {"data": PASSWORD}})
        path = f"/apis/cluster.x-k8s.io/v1beta2/namespaces/{MACHINES}/machines"
        until("the Machine", lambda: self.cluster.request("POST", path, machine)[0] == 201)
        self.cluster.kubectl("annotate", "node", "worker-0", f"note={PASSWORD}")
        self.cluster.patch(MCM_MACHINES, "worker-0", {"status": {"lastKnownState": PASSWORD}})
        self.cluster.patch(POOLS, "worker", failure("worker-1", f"kubeadm join --token {PASSWORD} failed"))

        def hide_definitions(path):
            return (403, "no") if "customresourcedefinitions" in path else None

        for fault, client in [(lambda path: None, "env kubectl"), (hide_definitions, "kubectl-oldest")]:
            snapshot = self.collect(fault, env={"NODEGROUP_STATUS_KUBECTL": client})
            self.assertEqual([item["apiVersion"] for item in snapshot["capi_instances"]], ["cluster.x-k8s.io/v1beta2"])
            self.assert_no_credential(json.dumps(snapshot))
        self.assertEqual(
            [snapshot["cluster"][key] for key in ["context", "uid"]],
            ["it", self.cluster.get("namespace", "kube-system")["metadata"]["uid"]],
        )

        whole = self.cluster.kubectl(
            "get", f"nodes,nodegroups,{POOLS},{MCM_MACHINES},secrets", "-A", "-o", "json", "--show-managed-fields"
        )
        for command in [
            ["--all", "-o", "jsonpath={.patches}"],
            ["explain", "-g", "worker", "-o", "jsonpath={.groups}"],
        ]:
            flags = [*command, "--assume-complete", "--now", snapshot["collectedAt"]]
            self.assertEqual(
                run(BINARY, *flags, stdin=whole).stdout, run(BINARY, *flags, stdin=json.dumps(snapshot)).stdout
            )

    def test_no_client_outlives_us(self):
        folder = Path(self.path_with().split(":")[0])
        write_script(folder / "hang", f"#!/bin/sh\necho $$ >{folder}/pid\nexec sleep 600\n")
        with subprocess.Popen(
            [BINARY, "collect"], env=clean_env() | {"NODEGROUP_STATUS_KUBECTL": str(folder / "hang")}
        ) as ours:
            client = int(until("the client", lambda: (folder / "pid").exists() and (folder / "pid").read_text()))
            os.kill(ours.pid, signal.SIGTERM)
        self.assertEqual(ours.returncode, -signal.SIGTERM)

        def has_ended():
            try:
                return "zombie" in Path(f"/proc/{client}/status").read_text()
            except OSError:
                return True

        until("the client's end", has_ended, 10)
