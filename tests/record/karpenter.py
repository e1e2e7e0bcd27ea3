"""Gives Karpenter's pools their troubles, saves what the cluster shows of each, and then tests `wait` and `watch`.

Usage: karpenter.py TOOLS FOLDER. Karpenter's metrics and health probes listen on every interface, so `make
record-karpenter` runs this in a network namespace of its own.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import karpenter_live
from harness import until
from karpenter_lab import UNAUTHORIZED, KarpenterLab, holds, names
from lab import PATHS, budget

KINDS = "nodepools,nodeclaims,nodes,pods,poddisruptionbudgets,events"
NO_CAPACITY = (
    "creating instance, InsufficientInstanceCapacity: There is no capacity for c-2x-amd64-linux in test-zone-a"
)
# Of the Normal Events, the recordings keep only those whose reason begins like this.
NOTABLE = ("Disruption", "Nominated", "NodeNotReady", "NoCompatibleInstanceTypes")
# The recorder drops the keys below at any depth, because they say nothing about a pool.
NOISE = {
    "managedFields", "resourceVersion", "nodeInfo", "daemonEndpoints", "volumes", "volumeMounts", "reportingInstance",
}  # fmt: skip


class Recorder:
    def __init__(self, lab: KarpenterLab, folder: Path) -> None:
        self.lab, self.folder = lab, folder
        self.index: list[str] = []

    def save(self, scene: str, pools: list[str], truth: str, minutes_later: int = 0, dead_nodes: int = 0) -> None:
        """`minutes_later` moves the time for `--now`. Use it only if Karpenter would change nothing in that time."""
        # A pool's status follows its claims by a moment.
        time.sleep(6)
        items = [trimmed(item) for item in self.lab.get(KINDS, "-A")["items"] if is_part_of(item, pools)]
        not_ready = names([item for item in items if item["kind"] == "Node" and not holds(item, "Ready")])
        assert len(not_ready) == dead_nodes, f"{scene}: {not_ready} are not Ready; the machine may be too busy"
        lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
        (self.folder / f"{scene}.json").write_text(f'{{"apiVersion":"v1","kind":"List","items":[\n{lines}\n]}}\n')
        now = datetime.now(UTC) + timedelta(minutes=minutes_later)
        note = f" The time is {minutes_later} minutes after the recording." if minutes_later else ""
        self.index.append(f"{scene}\t{now:%Y-%m-%dT%H:%M:%SZ}\t{truth}{note}\n")
        print("recorded", scene, flush=True)

    def await_event(self, pool: str, reason: str, words: str = "", count: int = 1) -> None:
        def has_events() -> bool:
            time.sleep(2)
            events = self.lab.call("GET", f"{PATHS['Event']}?fieldSelector=reason={reason}")["items"]
            return sum(is_named_for(it["involvedObject"], [pool]) and words in it["message"] for it in events) >= count

        until(f"the Event {reason} of {pool} with {words!r}", has_events, 180)

    def start(self, pool: str, pods: int, **spec: Any) -> None:
        self.lab.add_pool(pool, pods, **spec)
        self.lab.await_running(pool, pods)

    def drift(self, pool: str, claims: int) -> None:
        self.lab.drift(pool)
        self.lab.await_claims(pool, claims, "Drifted")

    def protect(self, pool: str, pods: int) -> None:
        self.lab.add(budget(pool, pool, maxUnavailable=0))
        self.lab.await_budget(pool, currentHealthy=pods, disruptionsAllowed=0)

    def assert_drift_is_held(self, pool: str) -> None:
        """Karpenter looks for candidates every 10 s, and spares a node for 20 s after it chose that node for a pod."""
        before = names(self.lab.claims(pool))
        time.sleep(45)
        claims = self.lab.claims(pool)
        assert names(claims) == before and all(holds(it, "Drifted") for it in claims), f"{pool} replaced a node"

    def healthy(self) -> None:
        self.lab.add_pool("spare")
        self.start("web", 2)
        truth = "The pool web has two Ready nodes, and the pool spare has no pods and no nodes. Nothing is wrong."
        self.save("healthy", ["web", "spare"], truth)

    def never_registers(self) -> None:
        self.lab.add_pool("lost", 1, boot="24h")
        self.lab.await_claims("lost", 1, "Launched")
        truth = "The claim is launched, but its Node never registers. Karpenter will replace it after 15 minutes."
        self.save("never-registers", ["lost"], truth, minutes_later=13)

    def node_limit(self) -> None:
        self.start("capped", 2, limits={"nodes": 2})
        self.lab.scale_pods("capped", 3)
        self.await_event("capped", "FailedScheduling", "limits")
        truth = "The pool has limits.nodes 2 and two nodes, so a third pod stays Pending."
        self.save("node-limit", ["capped"], truth, minutes_later=15)

    def cpu_limit(self) -> None:
        self.start("full", 2, limits={"cpu": "4000m"})
        self.lab.scale_pods("full", 3)
        self.await_event("full", "FailedScheduling", "limits")
        truth = "The pool has limits.cpu 4000m and two nodes of 2 CPUs, so a third pod stays Pending."
        self.save("cpu-limit", ["full"], truth, minutes_later=15)

    def dead_node(self) -> None:
        self.start("frail", 3)
        self.lab.kill_node(min(names(self.lab.nodes("frail"))))
        self.drift("frail", 3)
        self.assert_drift_is_held("frail")
        truth = "All three nodes have drifted. One is dead (Ready=Unknown), and it uses up the default budget of 10%."
        self.save("drift-dead-node", ["frail"], truth, minutes_later=3, dead_nodes=1)

    def do_not_disrupt(self) -> None:
        self.start("pinned", 2)
        first, second = self.lab.pods("pinned")
        annotation = {"karpenter.sh/do-not-disrupt": "true"}
        self.lab.annotate(PATHS["Pod"], first["metadata"]["name"], annotation)
        self.lab.annotate(PATHS["Node"], second["spec"]["nodeName"], annotation)
        self.drift("pinned", 2)
        self.assert_drift_is_held("pinned")
        # Each of the two blocks is reported on the Node and on its claim.
        self.await_event("pinned", "DisruptionBlocked", "do-not-disrupt", 4)
        truth = "Both nodes have drifted. karpenter.sh/do-not-disrupt is on one Node, and on the pod of the other."
        self.save("drift-do-not-disrupt", ["pinned"], truth)

    def schedule(self) -> None:
        hour = (datetime.now(UTC).hour - 1) % 24
        freeze = {"nodes": "0", "reasons": ["Drifted"], "schedule": f"0 {hour} * * *", "duration": "8h"}
        self.start("frozen", 2, disruption={"budgets": [{"nodes": "10%"}, freeze]})
        self.drift("frozen", 2)
        self.assert_drift_is_held("frozen")
        self.await_event("frozen", "DisruptionBlocked", "Drifted")
        truth = f"Both nodes have drifted. A budget of 0 with a schedule holds them until {(hour + 8) % 24:02}:00 UTC."
        self.save("drift-schedule", ["frozen"], truth)

    def disruption_budget(self) -> None:
        self.start("guarded", 2)
        self.protect("guarded", 2)
        self.drift("guarded", 2)
        self.assert_drift_is_held("guarded")
        self.await_event("guarded", "DisruptionBlocked", "default/guarded", 4)
        truth = "Both nodes have drifted. The PodDisruptionBudget default/guarded (maxUnavailable 0) holds them."
        self.save("drift-pdb", ["guarded"], truth)

    def grace_period(self) -> None:
        self.start("timed", 1, claim={"terminationGracePeriod": "1h"})
        self.protect("timed", 1)
        self.drift("timed", 1)
        self.lab.await_claims("timed", 1, "Drained", "Unknown")
        self.await_event("timed", "TerminationGracePeriodExpiring")
        time.sleep(30)
        assert len(self.lab.claims("timed")) == 1, "Karpenter launched a replacement for a pod that cannot be evicted"
        truth = (
            "The only node has drifted and is being drained. The PodDisruptionBudget default/timed (maxUnavailable 0) "
            "holds the drain until the terminationGracePeriod of 1h ends, and no replacement is launched meanwhile."
        )
        self.save("drain-grace-period", ["timed"], truth, minutes_later=20)

    def static(self) -> None:
        self.lab.add_pool("fixed", boot="40s", replicas=2)
        self.lab.await_claims("fixed", 2, "Initialized")
        self.save("static-healthy", ["fixed"], "A static pool has replicas 2 and two Ready nodes. Nothing is wrong.")
        self.lab.change_pool("fixed", replicas=3)
        self.lab.await_claims("fixed", 3, "Launched")
        truth = "A static pool went from 2 to 3 replicas, and the third Node is about to register. Nothing is wrong."
        self.save("static-scaling", ["fixed"], truth)

    def static_limit(self) -> None:
        self.lab.add_pool("tight", replicas=2, limits={"nodes": 2})
        self.lab.await_claims("tight", 2, "Initialized")
        self.drift("tight", 2)
        self.assert_drift_is_held("tight")
        truth = (
            "Both nodes of a static pool have drifted. The budget is free, but replicas and limits.nodes are both 2, "
            "so Karpenter can never launch a replacement."
        )
        self.save("static-drift-at-limit", ["tight"], truth)

    def insufficient_capacity(self) -> None:
        self.start("scarce", 1)
        self.lab.fail_launches("scarce", "InsufficientCapacity", NO_CAPACITY)
        self.lab.scale_pods("scarce", 2)
        self.await_event("scarce", "InsufficientCapacityError", count=3)
        truth = (
            "The pool has one Ready node. Every launch for a second pod fails for lack of capacity (text injected), "
            "and Karpenter deletes each claim at once."
        )
        self.save("insufficient-capacity", ["scarce"], truth)
        self.lab.scale_pods("scarce", 1)
        until("the last failed claim to go", lambda: len(self.lab.claims("scarce")) == 1)

    def failed_launch(self) -> None:
        self.start("sound", 1)
        self.lab.add_pool("denied")
        self.lab.fail_launches("denied", "Unauthorized", UNAUTHORIZED)
        self.lab.scale_pods("denied", 2)
        until("two failed launches", lambda: json.dumps(self.lab.claims("denied")).count(UNAUTHORIZED) == 2)
        self.lab.scale_pods("sound", 2)
        time.sleep(200)
        assert len(self.lab.claims("sound")) == 1, "the unlaunched claims did not stall the other pool"
        truth = (
            "Both claims of the pool denied fail to launch with Unauthorized (text injected). That stops all "
            "provisioning, so the second pod of the pool sound has had no claim for over 3 minutes."
        )
        self.save("launch-fails", ["denied", "sound"], truth)

        failed = names(self.lab.claims("denied"))
        self.lab.await_pool("denied", "NodeRegistrationHealthy", "False", 180)
        until("the next launches", lambda: len(names(self.lab.claims("denied")) - failed) == 2)
        truth = (
            "The first two claims failed with Unauthorized (text injected) and timed out after 5 minutes, so the pool "
            "has NodeRegistrationHealthy=False. Two new claims fail in the same way."
        )
        self.save("launch-timed-out", ["denied"], truth)

    def waves(self) -> list[list[Callable[[], None]]]:
        """The scenes of one wave run side by side. A failing launch disturbs every pool, so it has its own wave."""
        return [
            [
                self.healthy, self.never_registers, self.node_limit, self.cpu_limit, self.dead_node,
                self.do_not_disrupt, self.schedule, self.disruption_budget, self.grace_period, self.static,
                self.static_limit,
            ],
            [self.insufficient_capacity],
            [self.failed_launch],
        ]  # fmt: skip


def is_named_for(reference: Any, pools: list[str]) -> bool:
    """Every name begins with the name of its pool, except that the provider puts `kwok-` before that of a Node."""
    return re.sub("^kwok-", "", reference.get("name", "")).split("-")[0] in pools


def is_part_of(item: Any, pools: list[str]) -> bool:
    if item["kind"] != "Event":
        return is_named_for(item["metadata"], pools)
    is_notable = item["type"] == "Warning" or item["reason"].startswith(NOTABLE)
    return is_notable and is_named_for(item["involvedObject"], pools)


def trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: trimmed(inner) for key, inner in value.items() if key not in NOISE and inner is not None}
    return [trimmed(inner) for inner in value] if isinstance(value, list) else value


def record(tools: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        recorder = Recorder(KarpenterLab(stack, tools), folder)
        try:
            for wave in recorder.waves():
                with ThreadPoolExecutor(len(wave)) as threads:
                    for scene in [threads.submit(scene) for scene in wave]:
                        scene.result()
        except AssertionError:
            recorder.lab.show_logs()
            raise
    (folder / "index.tsv").write_text("scene\tnow\ttruth\n" + "".join(sorted(recorder.index)))


def main(tools: str, folder: str) -> None:
    record(Path(tools), Path(folder))
    karpenter_live.check(Path(tools))


if __name__ == "__main__":
    main(*sys.argv[1:])
