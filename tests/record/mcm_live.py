"""Checks `wait` and `watch` while the real machine-controller-manager scales a pool and rolls it out."""

import json
import time
from collections.abc import Callable
from typing import Any

from harness import BINARY, Process, run, until
from lab import condition
from mcm_seed import SHOOT, Pool, Seed

# Each step of the work takes longer than the two polls that `wait` needs, so an early end cannot go unnoticed.
SLOW = {"bootSeconds": 12, "stopSeconds": 6}
# This probe tells whether the work that a goal waits for is done.
IsDone = Callable[[], bool]


class LiveCheck:
    def __init__(self, seed: Seed) -> None:
        self.seed, self.pool = seed, Pool(seed, "live-pool", 1, 1)
        self.spawned = 0
        self.pool.create(None, None, **SLOW)
        self.watch = self.spawn("watch", "-g", self.pool.name, "-o", "json")
        self.watch_text = self.spawn("watch", "-g", f"{SHOOT}/{self.pool.name}")
        for watch in [self.watch, self.watch_text]:
            self.await_output(watch, "the group is present, and its state is Healthy")

    def spawn(self, *arguments: str) -> Process:
        self.spawned += 1
        command = [BINARY, *arguments, "--interval=2s", f"--kubeconfig={self.seed.kubeconfig}"]
        # The client keeps its cache in the home directory.
        env = {"HOME": str(self.seed.home)}
        return Process(self.seed.stack, self.seed.home / f"{arguments[0]}-{self.spawned}.log", command, env)

    def await_output(self, process: Process, *words: str) -> None:
        try:
            until(f"{words} from {process.command}", lambda: all(it in process.log.read_text() for it in words), 30)
        except AssertionError:
            process.show_log()
            raise

    def nodes(self) -> list[Any]:
        return [it for it in self.seed.every("Node") if self.pool.owns(it["metadata"]["name"])]

    def ready_nodes(self) -> set[str]:
        usable = [it for it in self.nodes() if not it["spec"].get("unschedulable")]
        return {it["metadata"]["name"] for it in usable if condition(it, "Ready").get("status") == "True"}

    def start_waits(self, goals: dict[str, IsDone]) -> dict[Process, IsDone]:
        """The goal `settled` selects the pool by its long name, and the others by its short one."""
        waits = {}
        for goal, is_done in goals.items():
            group = f"{SHOOT}/{self.pool.name}" if goal == "settled" else self.pool.name
            waits[self.spawn("wait", "-g", group, "--for", goal, "--timeout=3m", "--fail-fast")] = is_done
        return waits

    def finish_waits(self, waits: dict[Process, IsDone]) -> None:
        """Each `wait` must end with 0, and the work that it waits for must be done at that moment."""
        while waits:
            time.sleep(0.1)
            for wait in [it for it in waits if it.child.poll() is not None]:
                was_done, story = waits.pop(wait)(), f"{' '.join(wait.command[1:6])}\n{wait.log.read_text()}"
                assert wait.child.returncode == 0, f"this ended with {wait.child.returncode}: {story}"
                assert was_done, f"this ended early: {story}"
                print(story, flush=True)

    def expect_changes(self, before: set[str]) -> None:
        """Both forms of `watch` must name every Machine and every Node that has come or gone."""
        after = self.pool.machine_names()
        assert after != before
        lines = [f"{part} {name} appeared" for name in after - before for part in ["machine", "node"]]
        lines += [f"{part} {name} disappeared" for name in before - after for part in ["machine", "node"]]
        for watch in [self.watch, self.watch_text]:
            self.await_output(watch, *lines)

    def scale_up(self) -> None:
        before = self.pool.machine_names()
        self.pool.change(0, {"replicas": 2})
        goals = dict.fromkeys(["ready", "up-to-date", "settled"], lambda: len(self.ready_nodes()) == 3)
        self.finish_waits(self.start_waits(goals))
        self.expect_changes(before)

    def replace_machines(self, change: Callable[[], None]) -> None:
        old = self.pool.machine_names()

        def is_replaced() -> bool:
            ready = self.ready_nodes()
            return len(ready) == len(old) and not ready & old

        # MCM is down when the spec changes, so at first the status still describes a finished rollout.
        manager = self.seed.managers[SHOOT]
        manager.kill()
        change()
        waits = self.start_waits(
            {"up-to-date": is_replaced, "settled": lambda: is_replaced() and not old & self.pool.machine_names()}
        )
        time.sleep(8)
        manager.start()
        self.finish_waits(waits)
        self.expect_changes(old)

    def rollout(self) -> None:
        self.replace_machines(lambda: self.pool.change_class(2, **SLOW))

    def scale_down(self) -> None:
        before = self.pool.machine_names()
        self.pool.change(0, {"replicas": 1})
        self.finish_waits(self.start_waits({"settled": lambda: len(self.pool.machine_names()) == 2}))
        self.expect_changes(before)

    def forced_rollout(self) -> None:
        """Only an annotation of the template changes, so the old Machines and the new ones have the same class."""

        def annotate() -> None:
            for zone in self.pool.zones:
                self.pool.change(zone, {"template": {"metadata": {"annotations": {"example.com/restarted": "1"}}}})

        self.replace_machines(annotate)

    def quiet_watch(self) -> None:
        """Nothing has gone wrong so far, so `watch` must have shown no error, no warning and no other pool."""
        print(self.watch_text.log.read_text(), flush=True)
        changes = [json.loads(line) for line in self.watch.log.read_text().splitlines()]
        groups = {it["group"] for it in changes} - {"(cluster)"}
        assert groups in [{self.pool.name}, {f"{SHOOT}/{self.pool.name}"}], f"watch showed {groups}"
        alarms = [it["text"] for it in changes if it["part"] == "finding" and it["to"] and it["group"] in groups]
        assert not alarms, f"watch raised false alarms: {alarms}"

    def failed_rollout(self) -> None:
        self.pool.change_class(3, code="PermissionDenied", message="UnauthorizedOperation: You are not authorized.")
        command = [BINARY, "wait", "-g", self.pool.name, "--for=up-to-date", "--timeout=1m", "--fail-fast", "-o=json"]
        done = run(*command, f"--kubeconfig={self.seed.kubeconfig}", env={"HOME": str(self.seed.home)}, codes=(1,))
        answer = json.loads(done.stdout)
        assert answer["result"] == "failed", done.stdout
        assert {it["class"] for it in answer["groups"][0]["failures"]} == {"Auth"}, done.stdout
        self.await_output(self.watch_text, "UnauthorizedOperation")

    def no_revived_nodes(self) -> None:
        """MCM deletes a drained Node some seconds before its Machine, whose copy of the conditions still says Ready."""
        revived = [it for it in self.watch_text.log.read_text().splitlines() if it.endswith("cordoned → Ready")]
        assert not revived, f"watch showed deleted Nodes as Ready and schedulable: {revived}"

    def steps(self) -> list[Callable[[], None]]:
        return [
            self.scale_up, self.rollout, self.scale_down, self.forced_rollout, self.quiet_watch, self.failed_rollout,
            self.no_revived_nodes,
        ]  # fmt: skip


def check_live_commands(seed: Seed) -> None:
    for step in LiveCheck(seed).steps():
        step()
        print("checked", step.__name__, flush=True)
