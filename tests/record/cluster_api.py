"""Takes one workload cluster through its troubles, and saves what the controller and clusterctl say of each.

Usage: cluster_api.py VERSION TOOLS FOLDER. The controller's webhook listens on every interface, so `make
record-cluster-api` runs this in a network namespace of its own.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import Cluster, until
from management import CLUSTER, INFRASTRUCTURE, NAMESPACE, PRESSURES, Management, Provider, condition, now

KINDS = "clusters,machinedeployments,machinesets,machinepools,machines,machinehealthchecks"
CLUSTER_LABEL = {"cluster.x-k8s.io/cluster-name": CLUSTER}
LIMITS = "cluster.x-k8s.io/cluster-api-autoscaler-node-group"


class Recorder:
    def __init__(self, stack: ExitStack, version: str, tools: Path, folder: Path) -> None:
        self.folder, self.is_new = folder, version == "v1beta2"
        self.workload = Cluster(stack, [])
        self.management = Management(stack, version, tools)
        self.management.kubectl("create", "namespace", NAMESPACE)
        self.provider = Provider(stack, self.management, self.workload)

    def create(self, kind: str, name: str, metadata: Any = None, **fields: Any) -> None:
        api = f"{INFRASTRUCTURE}/v1alpha1" if kind.startswith("Test") else f"cluster.x-k8s.io/{self.management.version}"
        own = {"name": name, "namespace": NAMESPACE, "labels": CLUSTER_LABEL} | (metadata or {})
        self.management.create(
            {"apiVersion": "v1" if kind == "Secret" else api, "kind": kind, "metadata": own} | fields
        )

    def reference(self, kind: str, name: str) -> dict[str, str]:
        api = {"apiGroup": INFRASTRUCTURE} if self.is_new else {"apiVersion": f"{INFRASTRUCTURE}/v1alpha1"}
        return api | {"kind": kind, "name": name}

    def machine_spec(self, kind: str, name: str) -> Any:
        return {
            "clusterName": CLUSTER,
            "version": "v1.32.4",
            "bootstrap": {"dataSecretName": "bootstrap"},
            "infrastructureRef": self.reference(kind, name),
        }

    def workers(self) -> list[Any]:
        selector = "cluster.x-k8s.io/deployment-name=workers"
        return list(self.management.get("machines", "-n", NAMESPACE, "-l", selector)["items"])

    def change_workers(self, spec: Any) -> None:
        self.management.change("machinedeployment", "workers", {"spec": spec})

    def await_words(self, words: str, kind: str = "machines", seconds: int = 120) -> None:
        until(words, lambda: words in json.dumps(self.management.get(kind, "-n", NAMESPACE)), seconds)

    def await_healthy(self, size: int) -> None:
        def is_healthy() -> bool:
            status = self.management.get("machinedeployment", "workers", "-n", NAMESPACE).get("status", {})
            counts = status if self.is_new else status.get("v1beta2", {})
            return [len(self.workers()), counts.get("readyReplicas"), counts.get("upToDateReplicas")] == [size] * 3

        until(f"{size} healthy workers", is_healthy, 180)

    def save(self, scene: str) -> None:
        # An owner's status follows its Machines' by a moment.
        time.sleep(8)
        items = self.management.get(KINDS, "-A")["items"]
        self.write_list(f"{scene}.json", items)
        (self.folder / f"{scene}.txt").write_text(f"{now()}\n{self.management.describe()}")
        print("recorded", scene, flush=True)

    def write_list(self, name: str, items: list[Any]) -> None:
        lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
        (self.folder / name).write_text(f'{{"apiVersion":"v1","kind":"List","items":[\n{lines}\n]}}\n')

    def healthy(self) -> None:
        provisioned = {"ready": True, "initialization": {"provisioned": True}}
        kubeconfig = Path(self.workload.kubeconfig).read_text()
        self.create("Secret", f"{CLUSTER}-kubeconfig", stringData={"value": kubeconfig})
        self.create("Secret", "bootstrap", stringData={"value": ""})
        self.create("TestCluster", CLUSTER, spec={"controlPlaneEndpoint": {"host": "192.0.2.1", "port": 6443}})
        self.management.change("testcluster", CLUSTER, {"status": provisioned})
        self.create("Cluster", CLUSTER, spec={"infrastructureRef": self.reference("TestCluster", CLUSTER)})

        self.create("TestMachine", "master", spec={})
        labels = CLUSTER_LABEL | {"cluster.x-k8s.io/control-plane": ""}
        self.create("Machine", "master", {"labels": labels}, spec=self.machine_spec("TestMachine", "master"))

        for flavor in ["small", "large"]:
            self.create("TestMachineTemplate", flavor, spec={"template": {"spec": {"flavor": flavor}}})
        labels = CLUSTER_LABEL | {"set": "workers"}
        template = {"metadata": {"labels": labels}, "spec": self.machine_spec("TestMachineTemplate", "small")}
        spec = {"clusterName": CLUSTER, "replicas": 2, "selector": {"matchLabels": labels}, "template": template}
        limits = {f"{LIMITS}-min-size": "1", f"{LIMITS}-max-size": "5"}
        self.create("MachineDeployment", "workers", {"annotations": limits}, spec=spec)

        self.create("TestMachinePool", "batch", spec={"providerIDList": ["test:///batch-0"]})
        self.management.change("testmachinepool", "batch", {"status": provisioned | {"replicas": 1}})
        self.provider.join("batch-0")
        template = {"spec": self.machine_spec("TestMachinePool", "batch")}
        self.create("MachinePool", "batch", spec={"clusterName": CLUSTER, "replicas": 1, "template": template})

        self.await_healthy(2)
        self.await_words("nodeRefs", "machinepools")
        self.save("healthy")
        self.write_list("healthy-nodes.json", self.workload.get("nodes")["items"])

    def scaling(self) -> None:
        self.provider.reach = "wait"
        self.change_workers({"replicas": 3})
        self.await_words("InstanceNotReady")
        self.save("scaling")

    def failed_machine(self) -> None:
        self.provider.reach = "fail"
        self.await_words("Quota exceeded")
        self.save("failed-machine")

    def never_joins(self) -> None:
        self.provider.reach = "boot"
        spec: Any = {"clusterName": CLUSTER, "selector": {"matchLabels": {"set": "workers"}}}
        # With no unhealthy Machine allowed, the check reports this one and does not replace it.
        if self.is_new:
            spec["checks"] = {"nodeStartupTimeoutSeconds": 30}
            spec["remediation"] = {"triggerIf": {"unhealthyLessThanOrEqualTo": 0}}
        else:
            spec |= {"nodeStartupTimeout": "30s", "maxUnhealthy": 0}
        self.create("MachineHealthCheck", "workers", spec=spec)
        self.await_words("NodeStartupTimeout")
        self.save("never-joins")
        self.provider.reach = "join"
        self.await_healthy(3)
        self.management.kubectl("delete", "machinehealthcheck", "workers", "-n", NAMESPACE)

    def sick_nodes(self) -> None:
        down, full, _ = (machine["metadata"]["name"] for machine in self.workers())
        # The node controller turns all four Unknown at once.
        silent = ("Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
        self.provider.set_conditions(down, *(condition(name, *silent) for name in ["Ready", *PRESSURES]))
        self.provider.set_conditions(full, condition("DiskPressure", "True", "KubeletHasDiskPressure", "disk is full"))
        self.await_words("Kubelet stopped")
        self.await_words("disk is full")
        self.save("sick-nodes")
        self.provider.set_conditions(down)
        self.provider.set_conditions(full)
        self.change_workers({"replicas": 2})
        self.await_healthy(2)

    def rollout(self) -> None:
        self.provider.reach = "wait"
        self.change_workers({"template": {"spec": {"infrastructureRef": {"name": "large"}}}})
        self.await_words("InstanceNotReady")
        self.save("rollout")
        self.provider.reach = "join"
        self.await_healthy(2)

    def blocked_drain(self) -> None:
        name = self.workers()[0]["metadata"]["name"]
        self.workload.kubectl("create", "serviceaccount", "default")
        self.workload.kubectl("run", "database", "--image=none", f'--overrides={{"spec":{{"nodeName":"{name}"}}}}')
        running = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
        self.workload.kubectl("patch", "pod", "database", "--subresource=status", "-p", json.dumps(running))
        self.workload.kubectl("create", "pdb", "database", "--selector=run=database", "--min-available=1")
        budget = {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}
        self.workload.kubectl("patch", "pdb", "database", "--subresource=status", "-p", json.dumps({"status": budget}))
        self.management.kubectl("delete", "machine", name, "-n", NAMESPACE, "--wait=false")
        self.await_words("disruption budget")
        self.save("blocked-drain")
        self.workload.kubectl("delete", "pod", "database", "--force")
        self.await_healthy(2)

    def paused(self) -> None:
        self.management.change("cluster", CLUSTER, {"spec": {"paused": True}})
        time.sleep(3)
        self.change_workers({"replicas": 3})
        self.save("paused")
        self.change_workers({"replicas": 2})
        self.management.change("cluster", CLUSTER, {"spec": {"paused": False}})
        self.await_healthy(2)

    def missing_template(self) -> None:
        self.management.kubectl("delete", "testmachinetemplate", "large", "-n", NAMESPACE)
        self.change_workers({"replicas": 3})
        self.await_words("is blocked", "machinedeployments,machinesets")
        self.save("missing-template")
        self.change_workers({"replicas": 2})
        self.create("TestMachineTemplate", "large", spec={"template": {"spec": {"flavor": "large"}}})
        self.await_healthy(2)

    def unreachable(self) -> None:
        self.workload.server.kill()
        self.await_words("ConnectionDown", seconds=300)
        time.sleep(20)
        self.save("unreachable")

    def scenes(self) -> list[Callable[[], None]]:
        return [
            self.healthy, self.scaling, self.failed_machine, self.never_joins, self.sick_nodes, self.rollout,
            self.blocked_drain, self.paused, self.missing_template, self.unreachable,
        ]  # fmt: skip


def main(version: str, tools: str, folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        recorder = Recorder(stack, version, Path(tools), Path(folder))
        try:
            for scene in recorder.scenes():
                scene()
        except AssertionError:
            recorder.management.controller.show_log()
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
