"""The real Karpenter in the lab, with its kwok provider as the cloud."""

import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import Process, free_port, until
from lab import ALIVE, PATHS, Lab, condition, deployment

POOL = "karpenter.sh/nodepool"
POOLS = "/apis/karpenter.sh/v1/nodepools"
CLAIMS = "/apis/karpenter.sh/v1/nodeclaims"
CLASSES = "/apis/karpenter.kwok.sh/v1alpha1/kwoknodeclasses"
# Every pool allows only these values. With one zone, no recording depends on where a node happens to land.
REQUIREMENTS = {
    "node.kubernetes.io/instance-type": "c-2x-amd64-linux",
    "karpenter.sh/capacity-type": "on-demand",
    "topology.kubernetes.io/zone": "test-zone-a",
}
# A node has two CPUs, so each pod needs a node of its own.
POD_CPU = "1200m"
UNAUTHORIZED = "User is not authorized to perform this operation because no identity-based policy allows it"


class KarpenterLab(Lab):
    """Each pool has a node class and a Deployment of the same name."""

    def __init__(self, stack: ExitStack, tools: Path) -> None:
        super().__init__(stack)
        module = Path(__file__).parent / "tools/karpenter"
        listing = ["go", "-C", str(module), "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/karpenter"]
        source = Path(subprocess.check_output(listing, text=True).strip())
        self.kubectl("create", "-f", str(source / "pkg/apis/crds"), "-f", str(source / "kwok/apis/crds"))
        self.install_crds([])
        karpenter = Process(stack, self.home / "karpenter.log", [
            str(tools / "karpenter"), "--disable-leader-election=true", "--feature-gates=StaticCapacity=true",
            f"--metrics-port={free_port()}", f"--health-probe-port={free_port()}",
        ], {"KUBECONFIG": self.kubeconfig})  # fmt: skip
        self.controllers.append(karpenter)
        try:
            until("Karpenter", lambda: "Starting workers" in karpenter.log.read_text())
        except AssertionError:
            karpenter.show_log()
            raise

    def add_pool(self, name: str, pods: int = 0, boot: str = "0s", claim: Any = None, **spec: Any) -> None:
        """A Node registers `boot` after its launch. `claim` holds more fields for the spec of each NodeClaim."""
        group, kind, metadata = "karpenter.kwok.sh", "KWOKNodeClass", {"name": name}
        node_class = {"apiVersion": f"{group}/v1alpha1", "kind": kind, "metadata": metadata}
        self.call("POST", CLASSES, node_class | {"spec": {"nodeRegistrationDelay": boot}})
        claim_spec = {
            "nodeClassRef": {"group": group, "kind": kind, "name": name},
            "requirements": [{"key": key, "operator": "In", "values": [value]} for key, value in REQUIREMENTS.items()],
        }
        spec["template"] = {"metadata": {"labels": {ALIVE: "true"}}, "spec": claim_spec | (claim or {})}
        spec["disruption"] = {"consolidateAfter": "Never"} | spec.get("disruption", {})
        pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": metadata, "spec": spec}
        self.call("POST", f"{POOLS}?fieldValidation=Strict", pool)
        self.await_pool(name, "Ready", "True")
        workload = deployment(name, pods, None, POD_CPU)
        workload["spec"]["template"]["spec"]["nodeSelector"] = {POOL: name}
        self.add(workload)

    def change_pool(self, pool: str, **spec: Any) -> None:
        self.call("PATCH", f"{POOLS}/{pool}", {"spec": spec})

    def drift(self, pool: str) -> None:
        """Changes the pool's template, which makes every claim that it has now outdated."""
        self.change_pool(pool, template={"metadata": {"labels": {"example.com/release": "2"}}})

    def scale_pods(self, pool: str, pods: int) -> None:
        self.call("PATCH", f"{PATHS['Deployment']}/{pool}", {"spec": {"replicas": pods}})

    def annotate(self, path: str, name: str, annotations: dict[str, str]) -> None:
        self.call("PATCH", f"{path}/{name}", {"metadata": {"annotations": annotations}})

    def fail_launches(self, pool: str, reason: str, message: str) -> None:
        """The provider in tools/karpenter reads these annotations at each launch."""
        prefix = "example.com/launch-error"
        self.annotate(CLASSES, pool, {f"{prefix}-reason": reason, f"{prefix}-message": message})

    def claims(self, pool: str) -> list[Any]:
        return list(self.call("GET", f"{CLAIMS}?labelSelector={POOL}={pool}")["items"])

    def nodes(self, pool: str) -> list[Any]:
        return list(self.call("GET", f"{PATHS['Node']}?labelSelector={POOL}={pool}")["items"])

    def await_pool(self, pool: str, kind: str, status: str, seconds: float = 90) -> None:
        def has_condition() -> bool:
            return holds(self.call("GET", f"{POOLS}/{pool}"), kind, status)

        until(f"{pool} to have {kind}={status}", has_condition, seconds)

    def await_claims(self, pool: str, count: int, kind: str, status: str = "True") -> None:
        def have_condition() -> bool:
            return sum(holds(claim, kind, status) for claim in self.claims(pool)) == count

        until(f"{count} claims of {pool} to have {kind}={status}", have_condition, 180)

    def await_running(self, pool: str, count: int) -> None:
        """Returns when the pool has this many initialized nodes, and as many of its pods are Ready."""
        self.await_claims(pool, count, "Initialized")
        until(f"{count} pods of {pool}", lambda: sum(holds(pod, "Ready") for pod in self.pods(pool)) == count)


def holds(item: Any, kind: str, status: str = "True") -> bool:
    return "status" in item and condition(item, kind).get("status") == status


def names(items: list[Any]) -> set[str]:
    return {item["metadata"]["name"] for item in items}
