"""Takes Gardener's pools through their troubles under the real machine-controller-manager, and saves each scene.

Usage: mcm.py TOOLS FOLDER. After the scenes it checks `wait` and `watch` against the same cluster. `make record-mcm`
runs this in a network namespace of its own.
"""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lab import budget
from mcm_live import check_live_commands
from mcm_seed import PlainPool, Pool, Seed, has_phases, phase

KINDS = "machinedeployments,machines,nodes,pods,poddisruptionbudgets,events"
ROUTINE_EVENTS = {"RegisteredNode", "Scheduled", "SuccessfulCreate", "ScalingReplicaSet", "NoPods"}
NO_CAPACITY = (
    "InsufficientInstanceCapacity: We currently do not have sufficient m5.xlarge capacity in the Availability Zone "
    "you requested (eu-west-1b)."
)
NO_ACCESS = "AuthFailure: AWS was not able to validate the provided access credentials"


class Recorder:
    def __init__(self, seed: Seed, folder: Path) -> None:
        self.seed, self.folder = seed, folder
        self.index: list[str] = []

    def save(self, scene: str, pool: Pool, truth: str, **phases: int) -> None:
        """Waits until the pool's Machines have these phases, and saves the objects that belong to the pool."""
        pool.await_phases(**phases)
        # An owner's status follows its Machines' by a moment.
        time.sleep(5)
        own = [it for it in self.seed.get(KINDS, "-A")["items"] if belongs(it, pool)]
        items = [trimmed(it) for it in own if not is_superseded(it, own)]
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        machines = [it for it in items if it["kind"] == "Machine"]
        assert has_phases(machines, phases), f"the scene {scene} had passed before it was saved"
        lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
        (self.folder / f"{scene}.json").write_text(f'{{"apiVersion":"v1","kind":"List","items":[\n{lines}\n]}}\n')
        self.index.append(f"{scene}\t{now}\t{truth}\n")
        print("recorded", scene, flush=True)

    def healthy(self) -> None:
        pool = Pool(self.seed, "cpu-worker", 2, 1)
        pool.create()
        truth = "Three machines run in two zones, with Ready Nodes. Nothing is wrong."
        self.save("healthy", pool, truth, Running=3)

    def zone_out_of_capacity(self) -> None:
        pool = Pool(self.seed, "general", 1, 1)
        pool.create_zone(0)
        pool.create_zone(1, code="ResourceExhausted", message=NO_CAPACITY)
        pool.add_pods(1, zone=1)
        truth = (
            "The first zone is well. In the second, the creation fails because the cloud has no capacity (injected), "
            "and a pod waits for that zone."
        )
        self.save("zone-out-of-capacity", pool, truth, Running=1, CrashLoopBackOff=1)

    def never_joins(self) -> None:
        pool = Pool(self.seed, "edge", 1)
        pool.create_zone(0, machine={"creationTimeout": "50s"}, neverJoins=True)
        pool.await_phases(Pending=1)
        first = pool.machine_names()
        pool.await_state("a replacement", lambda: not first & pool.machine_names())
        truth = (
            "The VM boots and never joins. MCM has just replaced the first Machine, after a creation timeout of 50 "
            "seconds, and the second will not join either."
        )
        self.save("never-joins", pool, truth, Pending=1)

    def dead_node(self) -> None:
        pool = Pool(self.seed, "db", 2)
        pool.create()
        pool.add_pods(2)
        self.seed.await_rollout(pool.name)
        self.seed.kill_node(min(pool.machine_names()))
        truth = "One of two Nodes has stopped its heartbeats. Its Machine is Unknown, and MCM still waits for it."
        self.save("dead-node", pool, truth, Running=1, Unknown=1)

    def preserved(self) -> None:
        pool = Pool(self.seed, "debug", 2)
        pool.create({"autoPreserveFailedMachineMax": 1}, {"healthTimeout": "20s"})
        self.seed.kill_node(min(pool.machine_names()))
        pool.await_state("preservation", lambda: "preserveExpiryTime" in json.dumps(pool.every("machines")))
        truth = (
            "One of two Nodes has died, and its Machine has failed after a health timeout of 20 seconds. MCM keeps "
            "it on purpose, and does not replace it."
        )
        self.save("preserved", pool, truth, Running=1, Failed=1)

    def rollout(self) -> None:
        pool = Pool(self.seed, "web", 2)
        pool.create()
        old = pool.machine_names()
        pool.change_class(2, bootSeconds=40)
        pool.await_state("one replacement", lambda: len(old & pool.machine_names()) == 1)
        truth = (
            "The class has changed. One of two machines has been replaced, and the replacement of the other is "
            "booting. Nothing is wrong."
        )
        self.save("rollout", pool, truth, Running=2, Pending=1)

    def rollout_auth_error(self) -> None:
        pool = Pool(self.seed, "api", 2)
        pool.create()
        pool.change_class(2, code="Unauthenticated", message=NO_ACCESS)
        truth = (
            "The class has changed, and the cloud refuses the credentials for the new machine (injected). Both old "
            "machines still run."
        )
        self.save("rollout-auth-error", pool, truth, Running=2, CrashLoopBackOff=1)

    def in_place(self) -> None:
        pool = Pool(self.seed, "metal", 2)
        limits = {"maxSurge": 0, "maxUnavailable": 1, "orchestrationType": "Auto"}
        pool.create({"strategy": {"type": "InPlaceUpdate", "inPlaceUpdate": limits}})
        pool.change_class(2)
        truth = "The class has changed. The first of two machines is drained and is updated in place. Nothing is wrong."
        self.save("in-place-update", pool, truth, Running=1, InPlaceUpdating=1)

        updated = self.report_update(pool, "successful")
        pool.await_phases(Running=1, InPlaceUpdating=1)
        # MCM taints the updated Node, and Gardener removes the taint once the Node's system pods are ready.
        self.seed.kubectl("taint", "node", updated, "node.gardener.cloud/critical-components-not-ready-")
        self.report_update(pool, "failed", "the new version of the operating system did not boot")
        truth = "The first of two machines was updated in place. The update of the second has failed (injected)."
        self.save("in-place-update-failed", pool, truth, Running=1, InPlaceUpdateFailed=1)

    def report_update(self, pool: Pool, result: str, reason: str | None = None) -> str:
        """Answers for the Node that is being updated in place, as gardener-node-agent does, and returns its name."""

        def updating() -> list[str]:
            return [it["metadata"]["name"] for it in pool.every("machines") if phase(it) == "InPlaceUpdating"]

        [name] = updating()
        metadata = {
            "labels": {"node.machine.sapcloud.io/update-result": result},
            "annotations": {"node.machine.sapcloud.io/update-failed-reason": reason},
        }
        self.seed.call("PATCH", f"/api/v1/nodes/{name}", {"metadata": metadata})
        pool.await_state("the result of the update", lambda: name not in updating())
        return name

    def frozen(self) -> None:
        pool = Pool(self.seed, "batch", 5)
        pool.create()
        pool.add_pods(5)
        self.seed.await_rollout(pool.name)
        self.seed.add(budget(pool.name, pool.name, maxUnavailable=1))
        self.seed.await_budget(pool.name, disruptionsAllowed=1)
        pool.change(0, {"replicas": 1})
        pool.await_state("the freeze", lambda: "freeze" in pool.every("machinedeployments")[0]["metadata"]["labels"])
        truth = (
            "Replicas went from 5 to 1. One machine has gone, and its pod fits nowhere, so the PodDisruptionBudget "
            "default/batch holds the other three drains. MCM has frozen the MachineDeployment for having too many "
            "machines."
        )
        self.save("frozen", pool, truth, Running=1, Terminating=3)

    def plain(self) -> None:
        pool = PlainPool(self.seed, "workers", 2)
        pool.create()
        truth = "A MachineDeployment without Gardener's names and labels has two Ready Nodes. Nothing is wrong."
        self.save("plain", pool, truth, Running=2)

    def hibernated(self) -> None:
        pool = Pool(self.seed, "night", 1, 1)
        pool.create()
        for zone in pool.zones:
            pool.change(zone, {"replicas": 0})
        self.save("hibernated", pool, "Both zones were scaled to zero, and their machines have gone. Nothing is wrong.")

    def scenes(self) -> list[Callable[[], None]]:
        return [
            self.healthy, self.zone_out_of_capacity, self.never_joins, self.dead_node, self.preserved, self.rollout,
            self.rollout_auth_error, self.in_place, self.frozen, self.plain, self.hibernated,
        ]  # fmt: skip

    def record(self) -> None:
        """Each scene has a pool of its own, so they all run side by side."""
        with ThreadPoolExecutor(len(self.scenes())) as threads:
            results = [threads.submit(scene) for scene in self.scenes()]
        (self.folder / "index.tsv").write_text("scene\tnow\ttruth\n" + "".join(sorted(self.index)))
        for result in results:
            result.result()


def belongs(item: Any, pool: Pool) -> bool:
    if item["kind"] == "Event" and item["reason"] in ROUTINE_EVENTS:
        return False
    name = item.get("involvedObject", item["metadata"])["name"]
    # The pool's pods and its PodDisruptionBudget are named after it.
    return pool.owns(name) or f"{name}-".startswith(f"{pool.name}-")


def is_superseded(item: Any, items: list[Any]) -> bool:
    """The scheduler complains anew whenever another pool changes. Only its last word on each pod is kept."""
    complaints = [it for it in items if it.get("reason") == "FailedScheduling"]
    return item in complaints and any(
        it["involvedObject"]["name"] == item["involvedObject"]["name"] and it["eventTime"] > item["eventTime"]
        for it in complaints
    )


def trimmed(item: Any) -> Any:
    """Leaves out the bulky fields that say nothing about health."""
    if item["kind"] == "Node":
        item["metadata"].get("annotations", {}).pop("node.machine.sapcloud.io/last-applied-anno-labels-taints", None)
        for field in ["daemonEndpoints", "nodeInfo"]:
            item["status"].pop(field, None)
    elif item["kind"] == "Event":
        # The scheduler writes the name of its host here.
        item.pop("reportingInstance", None)
    return item


def main(tools: str, folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        seed = Seed(stack, Path(tools))
        try:
            Recorder(seed, Path(folder)).record()
        except AssertionError:
            seed.show_logs()
            raise
        check_live_commands(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
