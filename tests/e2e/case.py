"""What the test cases share: a cluster that is cleaned up, and small objects to put in it."""

import base64
import json
import os
import shutil
import tempfile
import time
import unittest
from contextlib import ExitStack
from pathlib import Path

from harness import CRDS, MACHINES, OWN, Cluster, Operator

MCM = "machine.sapcloud.io/v1alpha1"
POOLS, MCM_MACHINES = "machinedeployments.machine.sapcloud.io", "machines.machine.sapcloud.io"
GROUP = "node.deckhouse.io/group"
CHECKSUM = "node.deckhouse.io/configuration-checksum"
PASSWORD = "canary-7f3a-cloud-password"
QUOTA = "Quota exceeded for cores: Requested 4, but already used 40 of 40 cores"


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.stack = self.enterContext(ExitStack())
        self.operator = None

    def start_cluster(self, crds=tuple(CRDS), *flags):
        self.cluster = Cluster(self.stack, list(crds), *flags)
        return self.cluster

    def path_with(self, **clients):
        """A PATH on which each client is the version named, such as kubectl="oldest"."""
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        for client, version in clients.items():
            if version:
                (folder / client).symlink_to(shutil.which(f"{client}-{version}"))
        return f"{folder}:{os.environ['PATH']}"

    def start_operator(self, kustomization="deploy", **env):
        self.operator = Operator(self.cluster, self.cluster.deploy(kustomization), env)
        return self.operator

    def eventually(self, probe, expected, seconds=90):
        deadline = time.monotonic() + seconds
        while (found := probe()) != expected and time.monotonic() < deadline:
            time.sleep(0.2)
        if found != expected and self.operator:
            self.operator.show_log()
        self.assertEqual(found, expected)

    def status(self, name):
        return flatten(self.cluster.get("nodegroup", name).get("status", {}))

    def stored_status(self, name):
        data = self.cluster.get("configmap", f"nodegroup-status-{name}", "-n", OWN).get("data")
        return flatten(json.loads(data["status"])) if data else {}

    def expect(self, name, read=None, **fields):
        """Waits until the group's counts and conditions are these."""
        read = read or self.status
        self.eventually(lambda: {key: status.get(key) for status in [read(name)] for key in fields}, fields)

    def gauge(self, name, group, source):
        return self.operator.metrics().get(f'd8_node_group_status_{name}{{node_group="{group}",source="{source}"}}')

    def run_pods(self, *pods):
        self.cluster.create(kubernetes("v1", "ServiceAccount", "default"), *pods)

    def names(self, resource):
        return [it["metadata"]["name"] for it in self.cluster.get(resource)["items"]]

    def events(self, namespace="default"):
        label = "app.kubernetes.io/managed-by=nodegroup-status"
        return self.cluster.get("events.events.k8s.io", "-n", namespace, "-l", label)["items"]

    def assert_no_credential(self, text):
        self.assertNotIn(PASSWORD, text)
        self.assertNotIn(encoded(PASSWORD), text)


def flatten(status):
    return status | {it["type"]: it["status"] == "True" for it in status.get("conditions", [])}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def kubernetes(api_version, kind, name, metadata=None, **rest):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name} | (metadata or {})} | rest


def secrets(zones=("a",), **checksums):
    provider = {"zones": encoded(json.dumps(zones)), "openstack": encoded(PASSWORD)}
    # kubectl apply leaves a copy of the data here.
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps({"data": provider})}
    return [
        kubernetes(
            "v1",
            "Secret",
            "d8-node-manager-cloud-provider",
            {"namespace": "kube-system", "annotations": applied},
            data=provider,
        ),
        kubernetes("v1", "Secret", "configuration-checksums", {"namespace": MACHINES}, stringData=checksums),
    ]


def cloud_group(name, minimum=1, **extra):
    instances = {
        "minPerZone": minimum,
        "maxPerZone": 5,
        "classReference": {"kind": "OpenStackInstanceClass", "name": "a"},
    }
    return kubernetes(
        "deckhouse.io/v1", "NodeGroup", name, spec={"nodeType": "CloudEphemeral", "cloudInstances": instances | extra}
    )


def static_group(name):
    return kubernetes("deckhouse.io/v1", "NodeGroup", name, spec={"nodeType": "Static"})


def ready(is_ready=True, **extra):
    return {"conditions": [{"type": "Ready", "status": str(is_ready)} | extra]}


def node(name, group, checksum="one"):
    return kubernetes(
        "v1", "Node", name, {"labels": {GROUP: group}, "annotations": {CHECKSUM: checksum}}, status=ready()
    )


def pod(name, node_name, **spec):
    """A running pod of a ReplicaSet. No kubelet ends it, so it has no grace period unless `spec` gives one."""
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "app", "uid": "app", "controller": True}
    own = {"nodeName": node_name, "containers": [{"name": "a", "image": "a"}], "terminationGracePeriodSeconds": 0}
    return kubernetes("v1", "Pod", name, {"ownerReferences": [owner]}, spec=own | spec)


def pool(group, replicas):
    return kubernetes(
        MCM,
        "MachineDeployment",
        group,
        {"namespace": MACHINES, "labels": {"node-group": group}},
        spec={"replicas": replicas},
    )


def machine(name, group):
    return kubernetes(
        MCM, "Machine", name, {"namespace": MACHINES}, spec={"nodeTemplate": {"metadata": {"labels": {GROUP: group}}}}
    )


def staffed(group, size):
    """A cloud group whose machines have all joined."""
    names = [f"{group}-{number}" for number in range(size)]
    return [
        cloud_group(group),
        pool(group, size),
        *(machine(it, group) for it in names),
        *(node(it, group) for it in names),
    ]


def failure(name, text):
    operation = {"description": text, "lastUpdateTime": "2026-12-25T09:00:00Z", "state": "Failed", "type": "Create"}
    return {"status": {"failedMachines": [{"name": name, "lastOperation": operation}]}}
