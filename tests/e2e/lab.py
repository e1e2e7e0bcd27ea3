"""The lab is a cluster in which the real controllers and the real scheduler react, and kwok plays the kubelets."""

import json
from contextlib import ExitStack
from typing import Any

from harness import ROOT, Cluster, Process, until

GROUP = "eks.amazonaws.com/nodegroup"
# kwok plays the kubelet of each Node that has this label.
ALIVE = "example.com/alive"
# kwok keeps each pod that has this label unready.
UNREADY = "example.com/unready"
STAGES = ROOT / "tests/e2e/tools/kwok/stages.yaml"
# The lab uses these paths directly, because kubectl takes much longer to start than the API server takes to answer.
PATHS = {
    "Deployment": "/apis/apps/v1/namespaces/default/deployments",
    "ReplicaSet": "/apis/apps/v1/namespaces/default/replicasets",
    "PodDisruptionBudget": "/apis/policy/v1/namespaces/default/poddisruptionbudgets",
    "Pod": "/api/v1/namespaces/default/pods",
    "Node": "/api/v1/nodes",
    "Event": "/api/v1/namespaces/default/events",
}

# `clear` leaves these kinds alone.
OTHER_PATHS = {
    "Namespace": "/api/v1/namespaces",
    "PersistentVolume": "/api/v1/persistentvolumes",
    "PersistentVolumeClaim": "/api/v1/namespaces/default/persistentvolumeclaims",
    "PriorityClass": "/apis/scheduling.k8s.io/v1/priorityclasses",
}


class Lab(Cluster):
    def __init__(self, stack: ExitStack, lease_seconds: int = 4) -> None:
        """With a short lease, a dead node is noticed soon. With a long one, hundreds of nodes cost little."""
        # This etcd is too old for streamed lists. While they are on, the API server ends each of kwok's watches.
        super().__init__(stack, [], "--feature-gates=WatchList=false")
        client = f"--kubeconfig={self.kubeconfig}"
        # With port 0 a controller listens nowhere. kwok listens only when it is given an address.
        alone = [client, "--secure-port=0", "--leader-elect=false"]
        self.controllers = [
            Process(stack, self.home / "kube-controller-manager.log", [
                "kube-controller-manager", *alone, "--node-monitor-period=1s",
                f"--node-monitor-grace-period={lease_seconds * 3}s",
                "--kube-api-qps=200", "--kube-api-burst=200", f"--flex-volume-plugin-dir={self.home}/plugins",
            ]),
            Process(stack, self.home / "kube-scheduler.log", ["kube-scheduler", *alone]),
            Process(stack, self.home / "kwok.log", [
                "kwok", client, f"--config={STAGES}", f"--manage-nodes-with-label-selector={ALIVE}",
                f"--node-lease-duration-seconds={lease_seconds}",
            ], {"KWOK_WORKDIR": str(self.home / "kwok")}),
        ]  # fmt: skip
        try:
            until(
                "the controllers",
                lambda: self.request("GET", "/api/v1/namespaces/default/serviceaccounts/default")[0] == 200,
            )
        except AssertionError:
            self.show_logs()
            raise

    def show_logs(self) -> None:
        for controller in self.controllers:
            controller.show_log()

    def call(self, method: str, path: str, body: Any = None) -> Any:
        code, answer = self.request(method, path, body)
        if code >= 300:
            raise AssertionError(f"{method} {path} gave {code}: {answer}")
        return json.loads(answer)

    def add(self, *objects: Any) -> None:
        for item in objects:
            path = (PATHS | OTHER_PATHS)[item["kind"]]
            path = path.replace("/default/", f"/{item['metadata'].get('namespace', 'default')}/")
            self.call("POST", f"{path}?fieldValidation=Strict", item)

    def read(self, kind: str, name: str) -> Any:
        return self.call("GET", f"{PATHS[kind]}/{name}")

    def every(self, kind: str) -> list[Any]:
        return list(self.call("GET", PATHS[kind])["items"])

    def add_nodes(self, group: str, *names: str, taint: str | None = None, version: str = "") -> None:
        """Returns when the Nodes are Ready and the node controller has removed its own taint from them."""
        self.add(*(node(name, group, taint, version) for name in names))

        def have_joined() -> bool:
            nodes = [self.read("Node", name) for name in names]
            return all(
                condition(it, "Ready").get("status") == "True" and taints(it) == ([taint] if taint else [])
                for it in nodes
            )

        until(f"{names} to join", have_joined)

    def kill_node(self, name: str) -> None:
        """Stops the Node's heartbeats, and returns when the node controller has noticed."""
        self.kubectl("label", "node", name, f"{ALIVE}-")
        until(f"{name} to be unreachable", lambda: "node.kubernetes.io/unreachable" in taints(self.read("Node", name)))

    def pods(self, app: str) -> list[Any]:
        return [it for it in self.every("Pod") if it["metadata"]["labels"]["app"] == app]

    def await_rollout(self, app: str) -> None:
        self.kubectl("rollout", "status", f"deployment/{app}", "--timeout=90s")

    def await_budget(self, name: str, **status: int) -> None:
        """Returns when the disruption controller has written these counts."""

        def has_counts() -> bool:
            written: dict[str, int] = self.read("PodDisruptionBudget", name)["status"]
            return status.items() <= written.items()

        until(f"{name} to report {status}", has_counts)

    def may_evict(self, pod: str, namespace: str = "default") -> bool:
        """Asks the API server in a dry run, so the pod and its budgets stay as they are."""
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        path = f"/api/v1/namespaces/{namespace}/pods/{pod}/eviction?dryRun=All"
        code, answer = self.request("POST", path, eviction)
        if code != 201 and "disruption" not in answer.lower():
            raise AssertionError(f"the eviction of {pod} failed, and no budget is the reason: {answer}")
        return code == 201

    def clear(self) -> None:
        """Removes the workloads, the Nodes and their Events."""

        def is_empty() -> bool:
            for path in PATHS.values():
                self.call("DELETE", path, {"gracePeriodSeconds": 0})
            return not any(self.every(kind) for kind in PATHS)

        until("an empty cluster", is_empty)


def condition(item: Any, kind: str) -> dict[str, str]:
    return next((it for it in item["status"].get("conditions", []) if it["type"] == kind), {})


def taints(item: Any) -> list[str]:
    return [it["key"] for it in item["spec"].get("taints", [])]


def node(name: str, group: str, taint: str | None, version: str) -> Any:
    size = {"cpu": "4", "memory": "16Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {GROUP: group, ALIVE: "true", "kubernetes.io/hostname": name}},
        "spec": {"taints": [{"key": taint, "value": "true", "effect": "NoSchedule"}] if taint else []},
        "status": {"capacity": size, "allocatable": size, "nodeInfo": {"kubeletVersion": version}},
    }


def deployment(app: str, replicas: int, group: str | None, cpu: str = "100m", ready: bool = True) -> Any:
    container = {"name": "app", "image": "example.com/app:1", "resources": {"requests": {"cpu": cpu}}}
    template = {
        "metadata": {"labels": {"app": app} | ({} if ready else {UNREADY: "true"})},
        "spec": {"containers": [container], "nodeSelector": {GROUP: group} if group else {}},
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": app},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": app}}, "template": template},
    }


def budget(name: str, app: str, **spec: int | str) -> Any:
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": {"app": app}}, **spec},
    }
