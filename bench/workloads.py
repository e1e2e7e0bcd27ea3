"""A seeded cluster with all its Pods, budgets and volumes, for the benchmark of `can-drain`."""

from collections.abc import Iterator

from generate import EARLIER, POOL_LABEL, Generator, Json

PODS_PER_NODE = 30
GROUPS = 50
REPLICAS = 5
ZONE_LABEL = "topology.kubernetes.io/zone"


def pod(generator: Generator, app: str, name: str, owner: str, node: str, cpu: int) -> Json:
    """About 7 KB as kubectl prints it."""
    labels = {f"app.kubernetes.io/{key}": app for key in ["name", "instance", "component"]}
    labels |= {"app.kubernetes.io/managed-by": "Helm", "pod-template-hash": f"{app}-hash"}
    image = f"images.example/team/{app}:v1"
    container = {
        "name": "app",
        "image": image,
        "args": ["--listen=:8080", "--log-level=info"],
        "env": [{"name": f"SETTING_{number}", "value": generator.hex(16)} for number in range(4)],
        "ports": [{"containerPort": 8080, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": f"{cpu}m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
        "volumeMounts": [{"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": "api-access"}],
    }
    tolerations = [
        {"effect": "NoExecute", "key": f"node.kubernetes.io/{key}", "operator": "Exists", "tolerationSeconds": 300}
        for key in ["not-ready", "unreachable"]
    ]
    token = {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}
    kinds = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
    status = {"name": "app", "image": image, "ready": True, "state": {"running": {"startedAt": EARLIER}}}
    owners = [{"apiVersion": "apps/v1", "kind": owner, "name": app, "controller": True, "uid": generator.uuid()}]
    return generator.object("v1", "Pod", name, namespace=namespace_of(app), labels=labels, ownerReferences=owners) | {
        "spec": {
            "containers": [container],
            "nodeName": node,
            "priority": 0,
            "schedulerName": "default-scheduler",
            "tolerations": tolerations,
            "volumes": [{"name": "api-access", "projected": {"defaultMode": 420, "sources": [token]}}],
        },
        "status": {
            "conditions": [{"lastTransitionTime": EARLIER, "status": "True", "type": kind} for kind in kinds],
            "containerStatuses": [status | {"containerID": f"containerd://{generator.hex(64)}"}],
            "phase": "Running",
            "startTime": EARLIER,
        },
    }


def namespace_of(app: str) -> str:
    return f"team-{app[-2:].strip('-')}"


def volume(generator: Generator, item: Json, zone: str) -> Iterator[Json]:
    """Gives the Pod a zonal volume, and yields the claim and the volume."""
    name, namespace = f"data-{item['metadata']['name']}", item["metadata"]["namespace"]
    item["spec"]["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": name}})
    terms = [{"matchExpressions": [{"key": ZONE_LABEL, "operator": "In", "values": [zone]}]}]
    yield generator.object("v1", "PersistentVolumeClaim", name, namespace=namespace) | {"spec": {"volumeName": name}}
    yield generator.object("v1", "PersistentVolume", name) | {
        "spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    }


def workloads(nodes: int) -> Iterator[Json]:
    """There are always 50 groups, and a Pod selects its own. The nodes of `pool-0` are full, so each of their Pods is
    compared with every node of the cluster. Each node has two agents, and every tenth workload has volumes."""
    generator, size = Generator(), nodes // GROUPS
    for number in range(nodes):
        labels = {POOL_LABEL: f"pool-{number // size}", ZONE_LABEL: f"zone-{number % size % 3}"}
        yield generator.node(f"node-{number}", f"aws:///i-{number}", labels, {})
        for agent in ["cni", "proxy"]:
            yield pod(generator, agent, f"{agent}-{number}", "DaemonSet", f"node-{number}", 30)
    for group in range(GROUPS):
        for workload in range(size * (PODS_PER_NODE - 2) // REPLICAS):
            app = f"app-{group}-{workload}"
            cpu = 139 + workload % 2 if group == 0 else generator.random.randrange(20, 160)
            for replica in range(REPLICAS):
                place = (workload * REPLICAS + replica) % size
                item = pod(generator, app, f"{app}-{replica}", "ReplicaSet", f"node-{group * size + place}", cpu)
                item["spec"]["nodeSelector"] = {POOL_LABEL: f"pool-{group}"}
                if workload % 10 == 0:
                    yield from volume(generator, item, f"zone-{place % 3}")
                yield item
            counts = {"currentHealthy": REPLICAS, "desiredHealthy": REPLICAS - 1, "expectedPods": REPLICAS}
            yield generator.object("policy/v1", "PodDisruptionBudget", app, namespace=namespace_of(app)) | {
                "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app.kubernetes.io/name": app}}},
                "status": counts | {"disruptionsAllowed": 1},
            }
