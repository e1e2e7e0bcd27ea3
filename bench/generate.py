"""Seeded, realistic clusters of any size, for the benchmarks."""

import base64
import json
import random
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

Json = dict[str, Any]

NOW = "2026-12-25T09:05:38Z"
EARLIER = "2026-12-01T10:00:00Z"
NAMESPACE = "d8-cloud-instance-manager"
GROUP_LABEL = "node.deckhouse.io/group"
POOL_LABEL = "eks.amazonaws.com/nodegroup"
RECORDINGS = Path(__file__).resolve().parent.parent / "testdata/recordings"
ZONES = ["zone-a", "zone-b"]
NODES_PER_GROUP = 50
QUOTA = "Quota exceeded for cores: Requested 4, but already used 40 of 40 cores"


class Generator:
    def __init__(self, seed: int = 1) -> None:
        self.random = random.Random(seed)

    def hex(self, digits: int) -> str:
        return f"{self.random.getrandbits(digits * 4):0{digits}x}"

    def uuid(self) -> str:
        return str(uuid.UUID(self.hex(32)))

    def object(self, api_version: str, kind: str, name: str, **metadata: Any) -> Json:
        common = {"creationTimestamp": EARLIER, "name": name, "uid": self.uuid()}
        return {"apiVersion": api_version, "kind": kind, "metadata": common | metadata}

    def node(self, name: str, provider_id: str, labels: Json, annotations: Json, ready: bool = True) -> Json:
        """About 11 KB as kubectl prints it, most of it images, as in a real cluster."""
        kinds = ["NetworkUnavailable", "MemoryPressure", "DiskPressure", "PIDPressure", "Ready"]
        conditions = [
            {
                "lastHeartbeatTime": NOW,
                "lastTransitionTime": EARLIER,
                "message": "kubelet is posting ready status" if kind == "Ready" else f"kubelet reports on {kind}",
                "reason": f"Kubelet{kind}",
                "status": str(kind == "Ready" and ready),
                "type": kind,
            }
            for kind in kinds
        ]
        resources = {"cpu": "4", "ephemeral-storage": "50620216Ki", "memory": "8136232Ki", "pods": "110"}
        images = [
            {
                "names": [
                    f"images.example/team/app-{number}@sha256:{self.hex(64)}",
                    f"images.example/team/app-{number}:v1",
                ],
                "sizeBytes": self.random.randrange(10**6, 10**9),
            }
            for number in range(24)
        ]
        labels = labels | {"kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
        annotations = annotations | {
            "csi.volume.kubernetes.io/nodeid": json.dumps({"cinder.csi.openstack.org": self.uuid()}),
            "node.alpha.kubernetes.io/ttl": "0",
            "volumes.kubernetes.io/controller-managed-attach-detach": "true",
        }
        address = ".".join(["10"] + [str(self.random.randrange(250)) for _ in range(3)])
        return self.object("v1", "Node", name, labels=labels, annotations=annotations) | {
            "spec": {"providerID": provider_id},
            "status": {
                "addresses": [{"address": address, "type": "InternalIP"}, {"address": name, "type": "Hostname"}],
                "allocatable": resources,
                "capacity": resources,
                "conditions": conditions,
                "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
                "images": images,
                "nodeInfo": {
                    "architecture": "amd64",
                    "bootID": self.uuid(),
                    "containerRuntimeVersion": "containerd://1.7.27",
                    "kernelVersion": "6.8.0-51-generic",
                    "kubeletVersion": "v1.34.3",
                    "machineID": self.hex(32),
                    "osImage": "Ubuntu 24.04.3 LTS",
                    "systemUUID": self.uuid(),
                },
            },
        }

    def deckhouse(self, groups: int, troubled: bool = True) -> Iterator[Json]:
        """With `troubled`, every tenth group has a failed machine, and another a node that is not Ready."""
        checksums = {f"group-{number:03}": self.hex(64) for number in range(groups)}
        for number, (group, checksum) in enumerate(checksums.items()):
            instances = {
                "minPerZone": 25,
                "maxPerZone": 40,
                "classReference": {"kind": "OpenStackInstanceClass", "name": "a"},
            }
            yield self.object("deckhouse.io/v1", "NodeGroup", group) | {
                "spec": {"nodeType": "CloudEphemeral", "cloudInstances": instances}
            }
            for zone in ZONES:
                fault = number % 10 if troubled and zone == ZONES[0] else None
                yield from self.pool(group, zone, checksum, failed=fault == 3, not_ready=fault == 7)
        yield self.secret("kube-system", "d8-node-manager-cloud-provider", {"zones": json.dumps(ZONES)})
        yield self.secret(NAMESPACE, "configuration-checksums", checksums)

    def pool(self, group: str, zone: str, checksum: str, failed: bool, not_ready: bool) -> Iterator[Json]:
        api, pool, size = "machine.sapcloud.io/v1alpha1", f"prod-{group}-{self.hex(8)}", NODES_PER_GROUP // len(ZONES)
        names = [f"{pool}-7c9d5-{self.hex(3)}{index:02}" for index in range(size)]
        failure = {"description": QUOTA, "lastUpdateTime": NOW, "state": "Failed", "type": "Create"}
        yield self.object(
            api,
            "MachineDeployment",
            pool,
            namespace=NAMESPACE,
            labels={"node-group": group},
            annotations={"zone": zone},
        ) | {
            "spec": {"replicas": size},
            "status": {"failedMachines": [{"name": names[0], "lastOperation": failure}] if failed else []},
        }
        for name in names:
            provider_id = f"openstack:///{self.uuid()}"
            labels = {GROUP_LABEL: group, "topology.kubernetes.io/zone": zone}
            annotations = {"node.deckhouse.io/configuration-checksum": checksum}
            yield self.node(name, provider_id, labels, annotations, ready=not (not_ready and name == names[0]))
            owner = {
                "apiVersion": api,
                "controller": True,
                "kind": "MachineSet",
                "name": f"{pool}-7c9d5",
                "uid": self.uuid(),
            }
            finalizers = ["machine.sapcloud.io/machine-controller-manager"]
            operation = {"description": f"Machine {name} successfully joined the cluster", "lastUpdateTime": EARLIER}
            yield self.object(
                api, "Machine", name, namespace=NAMESPACE, ownerReferences=[owner], finalizers=finalizers
            ) | {
                "spec": {
                    "class": {"kind": "OpenStackMachineClass", "name": pool},
                    "nodeTemplate": {
                        "metadata": {"labels": {GROUP_LABEL: group, f"node-role.kubernetes.io/{group}": ""}}
                    },
                    "providerID": provider_id,
                },
                "status": {
                    "currentStatus": {"lastUpdateTime": EARLIER, "phase": "Running"},
                    "lastOperation": operation | {"state": "Successful", "type": "Create"},
                    "node": name,
                },
            }

    def secret(self, namespace: str, name: str, data: dict[str, str]) -> Json:
        encoded = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
        return self.object("v1", "Secret", name, namespace=namespace) | {"data": encoded}

    def magnum(self, size: int) -> Iterator[Json]:
        stack, minions = self.uuid(), self.uuid()
        group = {"uuid": self.uuid(), "name": "workers", "cluster_id": self.uuid(), "role": "worker", "stack_id": stack}
        yield group | {"node_count": size, "min_node_count": 1, "status": "UPDATE_COMPLETE"}

        def resource(name: str, physical_id: str, stack_name: str, stack_id: str) -> Json:
            href = f"http://heat.example/v1/project/stacks/{stack_name}/{stack_id}"
            links = [{"rel": "self", "href": f"{href}/resources/{name}"}, {"rel": "stack", "href": href}]
            state = {
                "resource_status": "CREATE_COMPLETE",
                "resource_status_reason": "state changed",
                "updated_time": EARLIER,
            }
            return {"resource_name": name, "physical_resource_id": physical_id, "links": links} | state

        resources = [resource("kube_minions", minions, "lab", stack)]
        for index in range(size):
            minion, server = self.uuid(), self.uuid()
            resources.append(resource(str(index), minion, "lab-kube_minions-abcdefghijkl", minions))
            for name in ["kube-minion", "node_config_deployment", "kube_minion_eth0", "upgrade_kubernetes_deployment"]:
                physical_id = server if name == "kube-minion" else self.uuid()
                resources.append(
                    resource(name, physical_id, f"lab-kube_minions-abcdefghijkl-{index}-abcdefghijkl", minion)
                )
            yield self.node(
                f"lab-node-{index}", f"openstack:///{server}", {"magnum.openstack.org/nodegroup": "workers"}, {}
            )
        yield {"resources": resources}

    def kops(self, size: int) -> Iterator[Json]:
        yield self.object("kops.k8s.io/v1alpha2", "Cluster", "demo")
        yield self.object("kops.k8s.io/v1alpha2", "InstanceGroup", "nodes") | {
            "spec": {"role": "Node", "minSize": size, "maxSize": size}
        }
        ids = [self.uuid() for _ in range(size)]
        common = {"k8s": "demo", "KopsInstanceGroup": "nodes", "cluster_generation": "0", "ig_generation": "0"}
        servers = [
            {
                "id": server,
                "name": f"nodes-{self.hex(6)}",
                "status": "ACTIVE",
                "metadata": common | {"KopsName": f"nodes-{index}-demo"},
            }
            for index, server in enumerate(ids, start=1)
        ]
        yield {"servers": servers}
        yield {"server_groups": [{"id": self.uuid(), "name": "demo-nodes", "policy": "anti-affinity", "members": ids}]}
        for index, server in enumerate(ids):
            yield self.node(f"nodes-{index}", f"openstack:///{server}", {}, {})

    def vsphere(self, size: int) -> Iterator[Json]:
        yield {"minNode": 1, "maxNode": size, "default-machine": "a", "machines": {"a": {"vcpus": 4, "memsize": 8192}}}
        for index in range(1, size + 1):
            marks = {"name": "workers", "node-index": str(index), "autoprovision": "true"}
            annotations = {f"cluster.autoscaler.nodegroup/{key}": value for key, value in marks.items()}
            yield self.node(f"workers-autoscaled-{index:02}", f"vsphere://{self.uuid()}", {}, annotations)


def cluster_api(clusters: int, machines: int) -> Iterator[Json]:
    """Copies of the real controller's objects. Each cluster has five groups, and one in ten a failed Machine."""
    items = json.loads((RECORDINGS / "cluster-api-v1beta2/failed-machine.json").read_text())["items"]
    by_kind = {item["kind"]: item for item in items}
    workers = [item for item in items if item["kind"] == "Machine" and item["metadata"]["name"] != "master"]
    [failed] = [item for item in workers if QUOTA in json.dumps(item)]
    sound = next(item for item in workers if item is not failed)
    size = machines // clusters // 5

    def copy(item: Json, cluster: int, group: str, suffix: str = "") -> Json:
        text = json.dumps(item).replace('"lab"', f'"cluster-{cluster}"').replace('"tenant"', f'"tenant-{cluster % 20}"')
        text = text.replace(item["metadata"]["name"], item["metadata"]["name"] + suffix)
        return dict(json.loads(text.replace("workers", f"cluster-{cluster}-{group}")))

    for cluster in range(clusters):
        yield copy(by_kind["Cluster"], cluster, "")
        for group in ["web", "db", "batch", "gpu", "system"]:
            for kind in ["MachineDeployment", "MachineSet"]:
                owner = copy(by_kind[kind], cluster, group)
                yield owner | {"spec": owner["spec"] | {"replicas": size}}
            for number in range(size):
                has_failed = (cluster % 10, group, number) == (0, "gpu", 0)
                yield copy(failed if has_failed else sound, cluster, group, f"-{number}")


def recorded(scene: str, kind: str) -> str:
    items = json.loads((RECORDINGS / f"controllers/{scene}.json").read_text())["items"]
    return json.dumps(next(item for item in items if item["kind"] == kind))


def karpenter(claims: int) -> Iterator[Json]:
    """Copies of the real controller's objects, in pools of 50 with full-sized Nodes. Every NodeClaim has drifted."""
    make = Generator()
    pool_text, claim_text = (recorded("karpenter-drift-budget", kind) for kind in ["NodePool", "NodeClaim"])
    for number in range(claims):
        pool, name = f"pool-{number // NODES_PER_GROUP}", f"node-{number}"
        if number % NODES_PER_GROUP == 0:
            yield json.loads(pool_text.replace('"budget"', f'"{pool}"'))
        claim = json.loads(claim_text.replace('"budget"', f'"{pool}"'))
        claim["metadata"]["name"] = f"{pool}-{number}"
        claim["status"] |= {"nodeName": name, "providerID": f"aws:///zone-a/i-{make.hex(17)}"}
        yield claim
        yield make.node(name, claim["status"]["providerID"], {"karpenter.sh/nodepool": pool}, {})


def gardener(shoots: int, machines: int) -> Iterator[Json]:
    """Copies of the real controller's objects, as a seed has them. Each shoot has five pools."""
    deployment_text, machine_text = (recorded("gardener-healthy", kind) for kind in ["MachineDeployment", "Machine"])
    conditions = Generator().node("", "", {}, {})["status"]["conditions"]
    size = machines // shoots // 5

    def copy(text: str, shoot: int, pool: str) -> Json:
        return dict(json.loads(text.replace("shoot--lab--one", f"shoot--lab--s{shoot}").replace("healthy", pool)))

    for shoot in range(shoots):
        for pool in ["web", "db", "batch", "gpu", "system"]:
            deployment = copy(deployment_text, shoot, pool)
            deployment["spec"]["replicas"] = size
            yield deployment
            for number in range(size):
                machine = copy(machine_text, shoot, pool)
                machine["metadata"]["name"] += f"-{number}"
                machine["status"]["conditions"] = conditions
                yield machine


def small_groups(source: str, groups: int) -> Iterator[Json]:
    """Groups of one node each, for the time that a group itself costs."""
    make = Generator()
    yield {"minNode": 0, "maxNode": 3}
    for number in range(groups):
        name, server = f"group{number}", make.uuid()
        labels = {GROUP_LABEL: name} if source == "deckhouse" else {}
        marks = {"name": name, "autoprovision": "true"} if source == "vsphere" else {}
        annotations = {f"cluster.autoscaler.nodegroup/{key}": value for key, value in marks.items()}
        node = make.object("v1", "Node", name, labels=labels, annotations=annotations)
        yield node | {"spec": {"providerID": f"openstack:///{server}"}}
        if source == "deckhouse":
            yield make.object("deckhouse.io/v1", "NodeGroup", name) | {"spec": {"nodeType": "Static"}}
        elif source == "vsphere":
            yield {"virtualMachines": [{"name": name, "config": {"uuid": server}}]}
        elif source == "kops":
            group = make.object("kops.k8s.io/v1alpha2", "InstanceGroup", name, labels={"kops.k8s.io/cluster": "demo"})
            yield group | {"spec": {"role": "Node", "minSize": 1}}
            yield {
                "servers": [{"id": server, "name": f"{name}-1-demo", "status": "ACTIVE", "metadata": {"k8s": "demo"}}]
            }
            yield {
                "server_groups": [{"id": name, "name": f"demo-{name}", "policy": "anti-affinity", "members": [server]}]
            }
        elif source == "cluster-api":
            api, meta = "cluster.x-k8s.io/v1beta2", {"name": name, "namespace": name}
            yield {"apiVersion": api, "kind": "MachineDeployment", "metadata": meta, "spec": {"replicas": 1}}
            labels = {"cluster.x-k8s.io/deployment-name": name}
            yield {"apiVersion": api, "kind": "Machine", "metadata": meta | {"labels": labels}}
        elif source == "karpenter":
            yield make.object("karpenter.sh/v1", "NodePool", name)
            claim = make.object("karpenter.sh/v1", "NodeClaim", name, labels={"karpenter.sh/nodepool": name})
            yield claim | {"status": {"nodeName": name}}
        elif source == "gardener":
            api = "machine.sapcloud.io/v1alpha1"
            yield make.object(api, "MachineDeployment", name, namespace=name) | {"spec": {"replicas": 1}}
            yield make.object(api, "Machine", name, namespace=name, labels={"name": name})
        elif source == "openshift":
            api, labels = "machine.openshift.io/v1beta1", {"machine.openshift.io/cluster-api-machineset": name}
            yield make.object(api, "MachineSet", name)
            yield make.object(api, "Machine", name, labels=labels) | {"status": {"nodeRef": {"name": name}}}
        elif source == "label":
            yield make.object("v1", "Node", name, labels={"karpenter.sh/nodepool": name})
        else:
            stack, minions = make.uuid(), f"{name}-kube_minions-a"
            yield {"uuid": make.uuid(), "name": name, "cluster_id": "c", "stack_id": stack, "node_count": 1}
            outputs = [{"output_key": "refs_map", "output_value": {"0": server}}]
            yield {"id": minions, "stack_name": minions, "parent": stack, "outputs": outputs}
            yield {"resource_name": "0", "stack_name": minions, "resource_status": "CREATE_COMPLETE"}


def plain_node(name: str, group: str, **spec: Any) -> Json:
    metadata = {"name": name, "creationTimestamp": EARLIER, "labels": {POOL_LABEL: group}}
    status = {"conditions": [{"type": "Ready", "status": "True"}], "capacity": {"cpu": "4", "memory": "8Gi"}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status}


def plain_pod(name: str, labels: Json, spec: Json, status: Json) -> Json:
    metadata = {"name": name, "namespace": "shop", "labels": labels}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}


def pending_pods(groups: int) -> Iterator[Json]:
    """Each group has one node and ten pending Pods. Half of the Pods select the group, and the autoscaler refuses all."""
    refusal = {"type": "PodScheduled", "status": "False", "lastTransitionTime": EARLIER, "message": "Insufficient cpu"}
    for number in range(groups):
        group = f"pool-{number}"
        yield plain_node(group, group)
        for replica in range(10):
            name = f"{group}-{replica}"
            container = {"resources": {"requests": {"cpu": f"{number + replica}m"}}}
            spec = {"nodeSelector": {POOL_LABEL: group} if replica % 2 else {}, "containers": [container]}
            yield plain_pod(name, {}, spec, {"phase": "Pending", "conditions": [refusal]})
            yield {
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"name": name},
                "involvedObject": {"kind": "Pod", "namespace": "shop", "name": name},
                "reason": "NotTriggerScaleUp",
                "message": "2 max node group size reached",
                "lastTimestamp": NOW,
            }


def blocked_drains(nodes: int) -> Iterator[Json]:
    """Each draining node has 30 Pods and adds three budgets. All are in one namespace, and share one of two labels."""
    taint = {"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}
    for number in range(nodes):
        yield plain_node(f"node-{number}", "pool", taints=[taint])
        for app in range(3):
            labels = {"all": "shop", "app": f"app-{number}-{app}"}
            yield {
                "apiVersion": "policy/v1",
                "kind": "PodDisruptionBudget",
                "metadata": {"name": labels["app"], "namespace": "shop"},
                "spec": {"selector": {"matchLabels": labels}},
                "status": {"disruptionsAllowed": app},
            }
            for replica in range(10):
                yield plain_pod(f"{labels['app']}-{replica}", labels, {"nodeName": f"node-{number}"}, {})


def write_list(objects: Iterable[Json], out: TextIO) -> None:
    """As `kubectl get -o json` prints it."""
    out.write('{\n    "apiVersion": "v1",\n    "items": [')
    for number, item in enumerate(objects):
        text = "\n" + json.dumps(item, indent=4, sort_keys=True)
        out.write(("," if number else "") + text.replace("\n", "\n        "))
    out.write('\n    ],\n    "kind": "List"\n}\n')


def write_stream(objects: Iterable[Json], out: TextIO) -> None:
    out.writelines(json.dumps(item, indent=4, sort_keys=True) + "\n" for item in objects)


def write_yaml(objects: Iterable[Json], out: TextIO) -> None:
    def block(value: Any, indent: str) -> str:
        if isinstance(value, dict) and value:
            return "".join(f"\n{indent}{key}:{block(member, indent + '  ')}" for key, member in sorted(value.items()))
        if isinstance(value, list) and value:
            return "".join(f"\n{indent}- {block(entry, indent + '  ').lstrip()}" for entry in value)
        return " " + json.dumps(value)

    out.write("apiVersion: v1\nitems:")
    out.writelines(block([item], "") for item in objects)
    out.write("\nkind: List\n")
