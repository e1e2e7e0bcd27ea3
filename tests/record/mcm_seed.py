"""The real machine-controller-manager runs here on loopback, in one cluster that is both the seed and the shoot."""

import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path
from typing import Any

from harness import Process, free_port, until
from lab import ALIVE, Lab, deployment

API = "machine.sapcloud.io/v1alpha1"
SHOOT = "shoot--lab--one"
# MCM manages this namespace without Gardener.
PLAIN = "machines"
POOL = "worker.gardener.cloud/pool"
ZONE = "topology.kubernetes.io/zone"
ZONES = ["eu-west-1a", "eu-west-1b"]


class Seed(Lab):
    def __init__(self, stack: ExitStack, tools: Path) -> None:
        super().__init__(stack)
        module = Path(__file__).parent / "tools/mcm"
        listing = ["go", "-C", str(module), "list", "-m", "-f", "{{.Dir}}"]
        source = subprocess.check_output([*listing, "github.com/gardener/machine-controller-manager"], text=True)
        self.kubectl("create", "-f", f"{source.strip()}/kubernetes/crds")
        self.install_crds([])
        self.managers = {namespace: self.start_mcm(tools, namespace) for namespace in [SHOOT, PLAIN]}

    def start_mcm(self, tools: Path, namespace: str) -> Process:
        """Starts both halves of MCM for a namespace, and returns the half that manages the MachineDeployments."""
        self.kubectl("create", "namespace", namespace)
        self.kubectl("create", "secret", "generic", "cloud", "-n", namespace, "--from-literal=userData=none")

        def start(program: str, *flags: str) -> Process:
            process = Process(self.stack, self.home / f"{program}-{namespace}.log", [
                str(tools / program), f"--target-kubeconfig={self.kubeconfig}", f"--namespace={namespace}",
                f"--control-kubeconfig={self.kubeconfig}", "--leader-elect=false", "--address=127.0.0.1",
                f"--port={free_port()}", "--kube-api-qps=100", "--kube-api-burst=100", *flags,
            ])  # fmt: skip
            self.controllers.append(process)
            return process

        start("provider", "--concurrent-syncs=20")
        return start("machine-controller-manager", "--machine-safety-overshooting-period=10s")


class Pool:
    """A pool has one MachineDeployment for each zone, which is named and labelled as Gardener does it."""

    namespace = SHOOT

    def __init__(self, seed: Seed, name: str, *replicas: int) -> None:
        self.seed, self.name, self.replicas = seed, name, replicas
        self.zones = range(len(replicas))

    def path(self, resource: str) -> str:
        return f"/apis/{API}/namespaces/{self.namespace}/{resource}"

    def deployment_name(self, zone: int) -> str:
        return f"{self.namespace}-{self.name}-z{zone + 1}"

    def pool_labels(self) -> dict[str, str]:
        return {POOL: self.name}

    def selector(self, zone: int) -> dict[str, str]:
        return {"name": self.deployment_name(zone)}

    def node_labels(self, zone: int) -> dict[str, str]:
        return self.pool_labels() | {ZONE: ZONES[zone]}

    def owns(self, name: str) -> bool:
        """Tells whether a MachineDeployment, a MachineSet, a Machine or a Node of this name belongs to the pool."""
        return any(name.startswith(self.deployment_name(zone)) for zone in self.zones)

    def add_class(self, zone: int, version: int, **behaviour: Any) -> dict[str, str]:
        """The provider in tools/mcm lists the behaviours. The result is a reference to the new class."""
        name = f"{self.deployment_name(zone)}-{sha256(f'{self.name}{version}'.encode()).hexdigest()[:5]}"
        labels = self.node_labels(zone) | {ALIVE: "true"}
        self.seed.call("POST", self.path("machineclasses"), {
            "apiVersion": API, "kind": "MachineClass", "metadata": {"name": name}, "provider": "kwok",
            "secretRef": {"name": "cloud", "namespace": self.namespace},
            # Without a nodeTemplate, MCM panics when it updates its metrics.
            "nodeTemplate": {
                "capacity": {"cpu": "4", "memory": "16Gi", "gpu": "0"},
                "instanceType": "m5.xlarge", "region": "eu-west-1", "zone": ZONES[zone],
            },
            "providerSpec": {"bootSeconds": 8, "labels": labels} | behaviour,
        })  # fmt: skip
        return {"kind": "MachineClass", "name": name}

    def create_zone(self, zone: int, spec: Any = None, machine: Any = None, **behaviour: Any) -> None:
        """The fields in `spec` go to the MachineDeployment, and those in `machine` go to each of its Machines."""
        template = {
            "class": self.add_class(zone, 1, **behaviour),
            "nodeTemplate": {"metadata": {"labels": self.node_labels(zone)}},
        }
        usual = {
            "replicas": self.replicas[zone],
            "minReadySeconds": 500,
            "selector": {"matchLabels": self.selector(zone)},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
            "template": {"metadata": {"labels": self.selector(zone)}, "spec": template | (machine or {})},
        }
        metadata = {"name": self.deployment_name(zone), "labels": self.pool_labels()}
        body = {"apiVersion": API, "kind": "MachineDeployment", "metadata": metadata, "spec": usual | (spec or {})}
        self.seed.call("POST", self.path("machinedeployments?fieldValidation=Strict"), body)

    def create(self, spec: Any = None, machine: Any = None, **behaviour: Any) -> None:
        """Creates every zone alike, and returns when all the Machines run."""
        for zone in self.zones:
            self.create_zone(zone, spec, machine, **behaviour)
        self.await_phases(Running=sum(self.replicas))

    def change(self, zone: int, spec: Any) -> None:
        self.seed.call("PATCH", self.path(f"machinedeployments/{self.deployment_name(zone)}"), {"spec": spec})

    def change_class(self, version: int, **behaviour: Any) -> None:
        for zone in self.zones:
            self.change(zone, {"template": {"spec": {"class": self.add_class(zone, version, **behaviour)}}})

    def add_pods(self, replicas: int, zone: int | None = None) -> None:
        """Adds a Deployment with the pool's name. Each of its pods needs a Node of its own."""
        app = deployment(self.name, replicas, None, cpu="3")
        app["spec"]["template"]["spec"]["nodeSelector"] = self.pool_labels() if zone is None else self.node_labels(zone)
        self.seed.add(app)

    def every(self, resource: str) -> list[Any]:
        return [it for it in self.seed.call("GET", self.path(resource))["items"] if self.owns(it["metadata"]["name"])]

    def machine_names(self) -> set[str]:
        return {it["metadata"]["name"] for it in self.every("machines")}

    def await_state(self, what: str, probe: Callable[[], bool]) -> None:
        def after_a_pause() -> bool:
            # Many pools wait side by side, so each one asks seldom.
            time.sleep(1.5)
            for process in self.seed.controllers:
                assert process.child.poll() is None, f"{process.command[0]} has ended"
            return probe()

        until(f"{self.name}: {what}", after_a_pause, 300)

    def await_phases(self, **counts: int) -> None:
        self.await_state(str(counts), lambda: has_phases(self.every("machines"), counts))


class PlainPool(Pool):
    """This is one MachineDeployment that has none of Gardener's labels, not even `name`."""

    namespace = PLAIN

    def deployment_name(self, zone: int) -> str:
        return self.name

    def pool_labels(self) -> dict[str, str]:
        return {}

    def selector(self, zone: int) -> dict[str, str]:
        return {"role": self.name}

    def node_labels(self, zone: int) -> dict[str, str]:
        return {}


def phase(machine: Any) -> str:
    return str(machine.get("status", {}).get("currentStatus", {}).get("phase", ""))


def has_phases(machines: list[Any], counts: dict[str, int]) -> bool:
    return sorted(map(phase, machines)) == sorted(name for name, count in counts.items() for _ in range(count))
