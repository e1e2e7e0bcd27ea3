"""Seeded situations for the lab, in which the real system decides what `can-drain` must have said."""

from random import Random
from typing import Any

from lab import UNREADY, node

SECRET = "canary-7f3a"
ZONE = "topology.kubernetes.io/zone"
HOSTNAME = "kubernetes.io/hostname"


def pod_spec(cpu: str = "0", memory: str = "0") -> dict[str, Any]:
    container = {
        "name": "app",
        "image": f"example.com/{SECRET}:1",
        "args": [SECRET],
        "env": [{"name": "TOKEN", "value": SECRET}],
        "resources": {"requests": {"cpu": cpu, "memory": memory}},
    }
    return {"containers": [container], "terminationGracePeriodSeconds": 1}


def pod(namespace: str, name: str, labels: dict[str, str], spec: dict[str, Any], **metadata: Any) -> Any:
    metadata |= {"namespace": namespace, "name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def replica_set(namespace: str, name: str, labels: dict[str, str], replicas: int, spec: dict[str, Any]) -> Any:
    template = {"metadata": {"labels": labels}, "spec": spec}
    return {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template},
    }


def budget(namespace: str, name: str, spec: dict[str, Any]) -> Any:
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}


def namespace_of(name: str) -> Any:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def random_budget(random: Random) -> dict[str, Any]:
    selectors: list[Any] = (
        [{"matchLabels": {"app": "web"}}] * 6
        + [
            {},
            None,
            {"matchLabels": {"app": "other"}},
            {"matchLabels": {"app": "web", "part": "ready"}},
            {"matchExpressions": [{"key": "part", "operator": "NotIn", "values": ["ready"]}]},
            {"matchExpressions": [{"key": "app", "operator": "In", "values": ["other", "web"]}]},
            {"matchExpressions": [{"key": UNREADY, "operator": "DoesNotExist"}]},
            {"matchExpressions": [{"key": "app", "operator": "Exists"}]},
        ]
    )
    spec: dict[str, Any] = {"selector": random.choice(selectors)}
    if setting := random.choice(["minAvailable"] * 5 + ["maxUnavailable"] * 5 + [None]):
        spec[setting] = random.choice([0, 1, 1, 2, 3, "0%", "34%", "50%", "100%"])
    if policy := random.choice([None, None, "IfHealthyBudget", "AlwaysAllow"]):
        spec["unhealthyPodEvictionPolicy"] = policy
    return spec


def budget_setup(random: Random, namespace: str, home: str, silent: str) -> tuple[list[Any], list[Any]]:
    """Gives the workloads, and the budgets. No kubelet starts the pods on the node `silent`, so they stay Pending."""
    parts = [("ready", random.randint(0, 3), home), ("unready", random.choice([0, 0, 1, 2]), home)]
    parts.append(("pending", random.choice([0, 0, 0, 1]), silent))
    workloads = []
    for part, replicas, name in parts:
        labels = {"app": "web", "part": part} | ({UNREADY: "true"} if part == "unready" else {})
        if replicas:
            workloads.append(replica_set(namespace, part, labels, replicas, pod_spec() | {"nodeName": name}))
    for part, finalizers in [("bare", []), ("terminating", ["example.com/hold"])]:
        if random.random() < 0.12 or not workloads:
            spec = pod_spec() | {"nodeName": home}
            workloads.append(pod(namespace, part, {"app": "web", "part": part}, spec, finalizers=finalizers))
    count = random.choice([0] + [1] * 8 + [2] * 2)
    return workloads, [budget(namespace, f"budget-{it}", random_budget(random)) for it in range(count)]


def requirement(key: str, operator: str, *values: str) -> Any:
    return {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": operator, "values": values}]}]}


def volume(name: str, affinity: Any) -> list[Any]:
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    source = {"csi": {"driver": "example.com", "volumeHandle": name, "volumeAttributes": {"key": SECRET}}}
    disk = common | source | {"capacity": {"storage": "1Gi"}, "nodeAffinity": {"required": affinity}}
    claim = common | {"volumeName": name, "resources": {"requests": {"storage": "1Gi"}}}
    return [
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": disk},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": claim},
    ]


class Island:
    """A node to drain and a few others. The island's pods select its label, so islands do not affect each other."""

    def __init__(self, random: Random, name: str) -> None:
        self.random, self.name, self.drained = random, name, f"{name}-0"
        self.nodes = [self.node(number) for number in range(random.randint(2, 4))]
        self.volumes: list[Any] = []
        self.pods = [self.filler(it["metadata"]["name"]) for it in self.nodes[1:] if random.random() < 0.6]
        self.controllers: list[Any] = []
        workloads = random.choice([1, 1, 2, 3])
        for number in range(workloads):
            self.add_workload(f"{name}-app{number}", is_alone=workloads == 1)

    def node(self, number: int) -> Any:
        random = self.random
        item = node(f"{self.name}-{number}", "others" if number else "drained", None, "")
        item["metadata"]["labels"] |= {"island": self.name, "disk": "ssd", ZONE: "a"}
        size = {"cpu": "64", "memory": "64Gi", "pods": "110"}
        if number:
            item["metadata"]["labels"] |= {"disk": random.choice(["ssd", "ssd", "hdd"]), ZONE: random.choice("aab")}
            size = {"cpu": str(random.randint(2, 6)), "memory": f"{random.choice([4, 8, 8])}Gi", "pods": "110"}
            item["spec"]["unschedulable"] = random.random() < 0.08
            if random.random() < 0.2:
                effect = random.choice(["NoSchedule", "NoSchedule", "PreferNoSchedule"])
                item["spec"]["taints"] = [{"key": "team", "value": "db", "effect": effect}]
        item["status"] |= {"capacity": size, "allocatable": size}
        return item

    def filler(self, home: str) -> Any:
        spec = pod_spec(self.random.choice(["500m", "1", "2"]), self.random.choice(["1Gi", "3Gi"]))
        return pod("default", f"{home}-filler", {"app": "filler"}, spec | {"nodeName": home})

    def add_workload(self, app: str, is_alone: bool) -> None:
        """The pods start on the drained node, and their ReplicaSet adopts them. Only their successors are scheduled."""
        random, labels = self.random, {"app": app}
        spec = pod_spec(random.choice(["250m", "500m", "1", "1500m", "3"]), random.choice(["512Mi", "1Gi", "3Gi"]))
        spec["nodeSelector"] = {"island": self.name} | ({"disk": "ssd"} if random.random() < 0.2 else {})
        replicas = random.choice([1, 1, 2, 3])
        required = "requiredDuringSchedulingIgnoredDuringExecution"
        own = {"labelSelector": {"matchLabels": labels}, "topologyKey": HOSTNAME}
        extra = random.choice(["none"] * 6 + ["affinity", "volume", "volume", "init", "priority", "apart", "spread"])
        if extra == "affinity":
            spec["affinity"] = {"nodeAffinity": {required: requirement(ZONE, "NotIn", "b")}}
        elif extra == "volume":
            place = random.choice([(ZONE, "In", "a")] * 3 + [(HOSTNAME, "In", self.drained)])
            self.volumes += volume(app, requirement(*place))
            spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": app}}]
        elif extra == "init":
            spec["initContainers"] = [pod_spec("2")["containers"][0] | {"name": "init"}]
            spec["initContainers"][0] |= {"restartPolicy": "Always"} if random.random() < 0.5 else {}
        elif extra == "priority":
            spec["priorityClassName"] = "high"
        elif extra == "apart":
            spec["affinity"] = {"podAntiAffinity": {required: [own]}}
        elif extra == "spread":
            spec["topologySpreadConstraints"] = [own | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]
        if random.random() < 0.3:
            tolerations = [{"key": "team", "value": "db"}, {"key": "team", "value": "web"}, {"operator": "Exists"}]
            spec["tolerations"] = [random.choice(tolerations)]
        self.pods += [pod("default", f"{app}-{it}", labels, spec | {"nodeName": self.drained}) for it in range(replicas)]
        self.controllers.append(replica_set("default", app, labels, replicas, spec))
        if is_alone and random.random() < 0.6:
            self.controllers.append(budget("default", app, {"selector": {"matchLabels": labels}, "maxUnavailable": 1}))
