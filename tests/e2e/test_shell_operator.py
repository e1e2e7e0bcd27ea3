"""The Deckhouse hook under the real shell-operator, holding only the shipped permissions."""

import itertools
import json
import threading
import time
from http.client import HTTPException

from case import (
    CHECKSUM,
    GROUP,
    PASSWORD,
    POOLS,
    QUOTA,
    Case,
    cloud_group,
    failure,
    flatten,
    kubernetes,
    machine,
    node,
    ready,
    secrets,
    staffed,
    static_group,
)
from harness import CRDS, MACHINES, write_script


class ShellOperator(Case):
    def test_a_groups_life(self):
        cluster = self.start_cluster()
        cluster.create(*secrets(worker="one"))
        operator = self.start_operator()

        cluster.create(cloud_group("worker"))
        self.expect("worker", nodes=0, desired=1, min=1, max=5, Ready=False, Scaling=True)
        cluster.create(*staffed("worker", 1)[1:])
        self.expect("worker", nodes=1, ready=1, upToDate=1, instances=1, Ready=True, Scaling=False)

        cluster.patch(POOLS, "worker", {"spec": {"replicas": 2}})
        cluster.create(machine("worker-1", "worker"))
        self.expect("worker", desired=2, instances=2, Scaling=True, Error=False)

        cluster.patch(POOLS, "worker", failure("worker-1", QUOTA))
        summary = {"ready": "False", "statusMessage": "Machine creation failed. Check events for details."}
        self.expect("worker", Error=True, conditionSummary=summary)
        self.eventually(lambda: len(self.events()), 1)
        self.assertRegex(cluster.kubectl("describe", "nodegroup", "worker"), f"Warning +MachineFailed .*{QUOTA}")
        failures = 'd8_node_group_status_machine_failures{class="Quota",node_group="worker",source="deckhouse"}'
        self.eventually(lambda: operator.metrics().get(failures), 1)

        cluster.patch(POOLS, "worker", {"status": {"failedMachines": None}})
        cluster.create(node("worker-1", "worker"))
        self.expect("worker", nodes=2, Error=False, Scaling=False, lastMachineFailures=[])

        cluster.patch("secret", "configuration-checksums", {"stringData": {"worker": "two"}})
        cluster.kubectl("annotate", "node", "worker-0", "update.node.deckhouse.io/disruption-required=")
        self.expect("worker", upToDate=0, Updating=True, WaitingForDisruptiveApproval=True)
        cluster.kubectl(
            "annotate",
            "node",
            "--all",
            "--overwrite",
            f"{CHECKSUM}=two",
            "update.node.deckhouse.io/disruption-required-",
        )
        self.expect("worker", upToDate=2, Updating=False, WaitingForDisruptiveApproval=False)

        observed = {"checkSum": "abc", "lastTimestamp": "2999-01-01T00:00:00Z"}
        cluster.patch("nodegroup", "worker", {"status": {"deckhouse": {"observed": observed}}})
        self.eventually(lambda: self.status("worker")["deckhouse"]["synced"], "True")

        info = 'machine_deployment_node_group_info{name="worker",node_group="worker"}'
        self.assertEqual([operator.metrics().get(info), self.gauge("ready", "worker", "deckhouse")], [1, 2])
        cluster.kubectl("delete", POOLS, "worker", "-n", MACHINES)
        self.eventually(lambda: info in operator.metrics(), False)

        cluster.patch("nodegroup", "worker", {"spec": {"nodeType": "Static", "cloudInstances": None}})
        self.expect("worker", nodes=2, desired=None, min=None, instances=None, lastMachineFailures=None, Scaling=None)

        cluster.kubectl("delete", "nodegroup", "worker")
        last_run = 'd8_node_group_status_last_run_timestamp_seconds{source="deckhouse"}'
        self.eventually(lambda: list(operator.metrics()), [last_run])

        contexts = "".join(path.read_text() for path in operator.contexts())
        self.assertIn("d8-node-manager-cloud-provider", contexts)
        self.assert_no_credential(contexts + operator.log.read_text())
        self.assertNotIn("forbidden", operator.log.read_text())

    def test_it_writes_only_what_changed(self):
        cluster = self.start_cluster()
        cluster.create(*secrets(a="one", b="one"), *staffed("a", 2), *staffed("b", 2))
        cluster.patch(POOLS, "b", failure("b-1", QUOTA))
        operator = self.start_operator()
        self.expect("a", ready=2)
        self.expect("b", Error=True)
        time.sleep(5)
        before = cluster.writes("nodegroups", "events")

        operator.await_runs(1)  # The schedule's.
        time.sleep(1)
        self.assertEqual(cluster.writes("nodegroups", "events"), before)

        runs = len(operator.contexts())
        cluster.patch("node", "a-0", {"status": ready(lastHeartbeatTime="2026-12-25T09:00:00Z")})
        time.sleep(3)
        self.assertEqual((cluster.writes("nodegroups", "events"), len(operator.contexts())), (before, runs))

        cluster.patch("node", "a-0", {"status": ready(False)})
        self.expect("a", ready=1)
        time.sleep(3)
        self.assertEqual(cluster.writes("nodegroups", "events"), before + 1)

    def test_restarts_write_nothing_wrong(self):
        # Without its cache, a restarted server lets a watch resume where it stopped.
        cluster = self.start_cluster(CRDS, "--watch-cache=false")
        cluster.create(*secrets(worker="one"), *staffed("worker", 3))
        cluster.patch(POOLS, "worker", failure("worker-2", QUOTA))
        statuses = self.watch("/apis/deckhouse.io/v1/nodegroups")
        events = self.watch("/apis/events.k8s.io/v1/namespaces/default/events")
        operator = self.start_operator()
        self.expect("worker", ready=3, Error=True)
        self.eventually(lambda: len(self.events()), 1)

        operator.kill()
        cluster.patch("node", "worker-0", {"status": ready(False)})
        operator.start()
        self.expect("worker", ready=2)

        cluster.server.kill()
        time.sleep(3)
        cluster.server.start()
        cluster.await_server()
        cluster.patch("node", "worker-1", {"status": ready(False)})
        self.expect("worker", ready=1)

        fields = ["nodes", "ready", "upToDate", "instances", "desired", "min", "max", "Error"]
        true_states = [[3, count, 3, 3, 3, 1, 5, True] for count in [3, 2, 1]]

        def written():
            # A run that starts before the last patch has come back through the watch repeats it.
            states = ([flatten(it["status"]).get(key) for key in fields] for it in statuses)
            return [state for state, _ in itertools.groupby(states)]

        self.eventually(written, true_states)
        self.assertEqual([it["note"] for it in events if it.get("reason") == "MachineFailed"], [QUOTA])

    def watch(self, path):
        """Every version of every object from now on, across restarts of the server."""
        seen, stop = [], threading.Event()
        version = json.loads(self.cluster.request("GET", path)[1])["metadata"]["resourceVersion"]

        def follow():
            while not stop.wait(0.1):
                since = seen[-1]["metadata"]["resourceVersion"] if seen else version
                connection = self.cluster.connect()
                try:
                    for line in self.cluster.send(
                        connection, "GET", f"{path}?watch=1&timeoutSeconds=3&resourceVersion={since}"
                    ):
                        if (change := json.loads(line)).get("type") in ["ADDED", "MODIFIED"]:
                            seen.append(change["object"])
                except (OSError, HTTPException, ValueError):
                    pass  # The server is down.
                finally:
                    connection.close()

        thread = threading.Thread(target=follow)
        thread.start()
        self.stack.callback(lambda: (stop.set(), thread.join()))
        return seen

    def test_one_groups_trouble_does_not_block_the_others(self):
        cluster = self.start_cluster()
        cluster.create(*secrets(), *staffed("cloud", 1), static_group("doomed"), static_group("other"))
        operator = self.start_operator()
        self.expect("other", nodes=0)
        time.sleep(3)

        # One run patches both groups, and the first is gone by the time its patch is sent.
        cluster.create(node("mover", "doomed"))
        self.expect("doomed", nodes=1)
        time.sleep(3)
        write_script(
            operator.home / "mid-run", f"#!/bin/sh\nkubectl --kubeconfig {cluster.kubeconfig} delete nodegroup doomed\n"
        )
        cluster.kubectl("label", "node", "mover", "--overwrite", f"{GROUP}=other")
        self.expect("other", nodes=1)
        self.assertFalse((operator.home / "mid-run").exists())

        text = "Квота исчерпана. " * 170
        self.assertGreater(len(text.encode()), 5000)
        cluster.patch(POOLS, "cloud", failure("cloud-0", text))
        self.expect("cloud", Error=True)
        self.eventually(lambda: len(self.events()), 1)
        [event] = self.events()
        self.assertTrue(text.startswith(event["note"]) and 1020 < len(event["note"].encode()) <= 1024)

        cluster.kubectl("delete", "event", event["metadata"]["name"])
        self.eventually(lambda: [it["metadata"]["name"] for it in self.events()], [event["metadata"]["name"]])

        broken = json.dumps({"stringData": {"zones": PASSWORD}})
        cluster.kubectl("patch", "secret", "d8-node-manager-cloud-provider", "-n", "kube-system", "-p", broken)
        self.eventually(lambda: self.gauge("skipped", "cloud", "deckhouse"), 1)
        cluster.create(node("cloud-late", "cloud"), node("other-late", "other"))
        self.expect("other", nodes=2)
        self.expect("cloud", nodes=1, max=5)
        self.assert_no_credential(operator.log.read_text())
        self.assertNotIn("Hook failed", operator.log.read_text())

    def test_a_cluster_without_cluster_api(self):
        self.start_cluster(["nodegroup", "mcm"]).create(*secrets(), *staffed("worker", 2))
        self.start_operator(NODEGROUP_STATUS_CAPI="off")
        self.expect("worker", instances=2, desired=2)

    def test_a_cluster_without_mcm_and_with_cluster_api_v1beta2(self):
        cluster = self.start_cluster(["nodegroup", "capi-machine", "capi-machine-deployment"])
        reference = {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "OpenStackMachine", "name": "a"}
        spec = {"clusterName": "a", "bootstrap": {"dataSecretName": "a"}, "infrastructureRef": reference}
        metadata = {"namespace": MACHINES, "labels": {"node-group": "gpu"}}
        deployment = {
            "clusterName": "a",
            "replicas": 3,
            "selector": {"matchLabels": {"a": "b"}},
            "template": {"spec": spec},
        }
        api = "cluster.x-k8s.io/v1beta2"
        cluster.create(
            *secrets(),
            cloud_group("gpu"),
            kubernetes(api, "MachineDeployment", "gpu", metadata, spec=deployment),
            kubernetes(api, "Machine", "gpu-0", metadata, spec=spec),
        )
        condition = {"type": "InfrastructureReady", "status": "False", "reason": "NotReady", "message": QUOTA}
        cluster.patch(
            "machines.v1beta2.cluster.x-k8s.io",
            "gpu-0",
            {"status": {"conditions": [condition | {"lastTransitionTime": "2026-12-25T09:00:00Z"}]}},
        )
        self.start_operator(NODEGROUP_STATUS_MCM="off", NODEGROUP_STATUS_CAPI="v1beta2")
        self.expect("gpu", instances=1, desired=3, Error=True)
