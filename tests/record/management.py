"""The real Cluster API controller on loopback, with a workload cluster and a provider that is played here."""

import json
import subprocess
import threading
from base64 import b64encode
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness import Cluster, Process, free_port, run, small_crd, until

NAMESPACE = "tenant"
CLUSTER = "lab"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
PRESSURES = ["MemoryPressure", "DiskPressure", "PIDPressure"]
QUOTA = "error creating OpenStack instance: Quota exceeded for cores: Requested 4, but already used 40 of 40 cores"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def condition(type: str, status: str, reason: str, message: str = "") -> dict[str, str]:
    return {"type": type, "status": status, "reason": reason, "message": message, "lastTransitionTime": now()}


class Management(Cluster):
    def __init__(self, stack: ExitStack, version: str, tools: Path) -> None:
        super().__init__(stack, [])
        self.version, self.tools = version, tools
        module = Path(__file__).parent / "tools" / version
        listing = ["go", "-C", str(module), "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"]
        source = Path(subprocess.check_output(listing, text=True).strip())
        program = "core" if (source / "core").exists() else "cluster-api"
        config = source / "core/config" if program == "core" else source / "config"

        webhooks, port = self.home / "webhooks", free_port()
        webhooks.mkdir()
        run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=webhook",
            "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", webhooks / "tls.key", "-out", webhooks / "tls.crt")  # fmt: skip
        authority = b64encode((webhooks / "tls.crt").read_bytes()).decode()

        def client(path: str) -> dict[str, str]:
            return {"url": f"https://127.0.0.1:{port}{path}", "caBundle": authority}

        for crd in self.read_manifests(config / "crd/bases"):
            crd["spec"]["versions"] = [served for served in crd["spec"]["versions"] if served["storage"]]
            self.create(crd)
        for kind in ["TestCluster", "TestMachine", "TestMachineTemplate", "TestMachinePool"]:
            crd = small_crd(INFRASTRUCTURE, ["v1alpha1"], kind, "Namespaced")
            crd["metadata"]["labels"] = {f"cluster.x-k8s.io/{version}": "v1alpha1"}
            self.create(crd)
        self.install_crds([])
        for configuration in self.read_manifests(config / "webhook/manifests.yaml"):
            for webhook in configuration["webhooks"]:
                webhook["clientConfig"] = client(webhook["clientConfig"]["service"]["path"])
            self.create(configuration)
        self.controller = Process(stack, self.home / "controller.log", [
            str(tools / program), f"--kubeconfig={self.kubeconfig}", f"--webhook-port={port}",
            f"--webhook-cert-dir={webhooks}", f"--health-addr=127.0.0.1:{free_port()}", "--diagnostics-address=0",
            "--remote-conditions-grace-period=2m", "--sync-period=20s",
        ])  # fmt: skip
        until("the controller", lambda: "Starting workers" in self.controller.log.read_text(), 200)

    def read_manifests(self, path: Path) -> list[Any]:
        lines = self.kubectl("create", "--dry-run=client", "-f", str(path), "-o", 'jsonpath={@}{"\\n"}')
        return [json.loads(line) for line in lines.splitlines()]

    def change(self, resource: str, name: str, patch: Any) -> None:
        subresource = ["--subresource=status"] if "status" in patch else []
        self.kubectl("patch", resource, name, "-n", NAMESPACE, "--type=merge", *subresource, "-p", json.dumps(patch))

    def describe(self) -> str:
        command = [str(self.tools / "clusterctl"), "describe", "cluster", CLUSTER, "-n", NAMESPACE, "--grouping=false"]
        env = {"KUBECONFIG": self.kubeconfig, "CLUSTERCTL_DISABLE_VERSIONCHECK": "true", "HOME": str(self.home)}
        lines = run(*command, env=env).stdout.splitlines()
        return "".join(line.rstrip() + "\n" for line in lines)


class Provider:
    """Gives each new TestMachine a server and a Node, as far as `reach` allows: wait, fail, boot or join."""

    def __init__(self, stack: ExitStack, management: Management, workload: Cluster) -> None:
        self.management, self.workload, self.reach = management, workload, "join"
        self.reached: dict[str, str] = {}
        self.stopped = threading.Event()
        thread = threading.Thread(target=self.reconcile)
        thread.start()
        stack.callback(thread.join)
        stack.callback(self.stopped.set)

    def reconcile(self) -> None:
        path = f"/apis/{INFRASTRUCTURE}/v1alpha1/namespaces/{NAMESPACE}/testmachines"
        while not self.stopped.wait(0.5):
            for machine in json.loads(self.management.request("GET", path)[1])["items"]:
                name, reach = machine["metadata"]["name"], self.reach
                if self.reached.get(name) not in ("join", reach):
                    self.advance(name, reach)
                    self.reached[name] = reach

    def advance(self, name: str, reach: str) -> None:
        status: dict[str, Any] = {"conditions": [condition("Ready", "True", "Ready")]}
        if reach == "wait":
            status = {"conditions": [condition("Ready", "False", "InstanceNotReady") | {"severity": "Info"}]}
        elif reach == "fail":
            status = {"conditions": [condition("Ready", "False", "InstanceCreateFailed", QUOTA)]}
        else:
            self.management.change("testmachine", name, {"spec": {"providerID": f"test:///{name}"}})
            status |= {"ready": True, "initialization": {"provisioned": True}}
        self.management.change("testmachine", name, {"status": status})
        if reach == "join":
            self.join(name)

    def join(self, name: str) -> None:
        spec = {"providerID": f"test:///{name}"}
        self.workload.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": spec})
        self.set_conditions(name)

    def set_conditions(self, name: str, *changed: dict[str, str]) -> None:
        conditions = {"Ready": condition("Ready", "True", "KubeletReady")}
        for pressure in PRESSURES:
            conditions[pressure] = condition(pressure, "False", f"KubeletHasNo{pressure}")
        conditions |= {one["type"]: one for one in changed}
        status = {"conditions": list(conditions.values()), "nodeInfo": {"kubeletVersion": "v1.32.4"}}
        self.workload.patch("node", name, {"status": status})
