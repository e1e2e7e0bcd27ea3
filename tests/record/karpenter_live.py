"""Runs `wait` and `watch` against the real Karpenter, through scale-ups, a drift and a launch that fails.

Usage: karpenter_live.py TOOLS. karpenter.py ends with these checks, and says why they need a network namespace.
"""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import BINARY, Process, until
from karpenter_lab import UNAUTHORIZED, KarpenterLab, holds, names

GOALS = ["ready", "up-to-date", "settled"]
# A Node takes longer to register than `wait` takes for two polls, so a `wait` that ends early is caught.
BOOT = "20s"


class Checks:
    def __init__(self, lab: KarpenterLab) -> None:
        self.lab = lab
        self.commands: list[Process] = []
        self.watch = self.spawn("watch", "--interval=2s", "-o", "json")
        self.changes_checked = 0

    def spawn(self, *arguments: str) -> Process:
        log = self.lab.home / f"{arguments[0]}-{len(self.commands)}.log"
        command = Process(self.lab.stack, log, [BINARY, *arguments, "--kubeconfig", self.lab.kubeconfig])
        self.commands.append(command)
        return command

    def wait(self, pool: str, goals: list[str], is_done: Callable[[], bool]) -> None:
        """Starts `wait` right after a change, as a pipeline would, and looks at the cluster at the moment it ends."""
        running = {goal: self.spawn("wait", "-g", pool, "--for", goal, "--timeout=4m", "--fail-fast") for goal in goals}

        def have_ended() -> bool:
            for goal, command in list(running.items()):
                if (code := command.child.poll()) is not None:
                    assert code == 0, f"wait -g {pool} --for {goal} exited with {code}"
                    assert is_done(), f"wait -g {pool} --for {goal} ended early"
                    del running[goal]
            return not running

        until(f"the work on {pool} to be done", lambda: have_ended() or is_done(), 240)
        until(f"wait to see that the work on {pool} is done", have_ended, 45)

    def changes(self) -> list[Any]:
        """Returns what `watch` has printed since the last check. Its log also has stderr, which is not JSON."""
        assert self.watch.child.poll() is None, "watch has ended"
        whole_lines = self.watch.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if line.startswith("{")][self.changes_checked :]

    def await_change(self, pool: str, part: str, name: str, **fields: str | None) -> None:
        wanted = {"group": pool, "part": part, "name": name} | fields
        until(f"watch to print {wanted}", lambda: any(wanted.items() <= it.items() for it in self.changes()), 20)

    def await_episode(self, pool: str, condition: str) -> None:
        self.await_change(pool, "condition", condition, to="True")
        self.await_change(pool, "condition", condition, **{"from": "True", "to": "False"})

    def assert_no_alarm(self) -> None:
        changes = self.changes()
        alarms = [it["text"] for it in changes if it["part"] == "finding" and it["to"] in ("warning", "error")]
        assert not alarms, f"watch raised an alarm during healthy work: {alarms}"
        self.changes_checked += len(changes)

    def ready_nodes(self, pool: str) -> set[str]:
        return names([node for node in self.lab.nodes(pool) if holds(node, "Ready")])

    def follow_scale_up(self, pool: str, size: int, change: Callable[[], None]) -> None:
        old = self.ready_nodes(pool)
        change()
        self.wait(pool, GOALS, lambda: len(self.ready_nodes(pool)) == size)
        for node in self.ready_nodes(pool) - old:
            self.await_change(pool, "node", node, **{"from": None})
        self.await_change(pool, "count", "ready", to=str(size))
        self.await_episode(pool, "Scaling")
        self.assert_no_alarm()

    def empty_pool(self) -> None:
        self.lab.add_pool("web", boot=BOOT)
        self.wait("web", GOALS, lambda: True)
        self.assert_no_alarm()

    def scale_up_from_zero(self) -> None:
        self.follow_scale_up("web", 1, lambda: self.lab.scale_pods("web", 1))

    def scale_up(self) -> None:
        self.follow_scale_up("web", 2, lambda: self.lab.scale_pods("web", 2))

    def drift(self) -> None:
        old = self.ready_nodes("web")
        self.lab.drift("web")

        def is_replaced() -> bool:
            return not old & names(self.lab.nodes("web")) and len(self.ready_nodes("web")) == len(old)

        self.wait("web", ["up-to-date", "settled"], is_replaced)
        for node in old:
            self.await_change("web", "node", node, to=None)
        for node in self.ready_nodes("web"):
            self.await_change("web", "node", node, **{"from": None})
        self.await_episode("web", "Updating")
        self.assert_no_alarm()

    def static_scale_up(self) -> None:
        self.lab.add_pool("fixed", boot=BOOT, replicas=0)
        self.wait("fixed", ["settled"], lambda: True)
        self.follow_scale_up("fixed", 2, lambda: self.lab.change_pool("fixed", replicas=2))

    def failed_launch(self) -> None:
        self.lab.fail_launches("web", "Unauthorized", UNAUTHORIZED)
        self.lab.scale_pods("web", 3)
        wait = self.spawn("wait", "-g", "web", "--for", "ready", "--fail-fast")
        until("wait to give up", lambda: wait.child.poll() is not None, 60)
        assert wait.child.returncode == 1, f"wait exited with {wait.child.returncode} although a launch fails"
        assert UNAUTHORIZED in " ".join(wait.log.read_text().split()), "wait did not quote the cloud's error"
        until("watch to quote the cloud's error", lambda: any(UNAUTHORIZED in it["text"] for it in self.changes()), 20)

    def steps(self) -> list[Callable[[], None]]:
        return [
            self.empty_pool, self.scale_up_from_zero, self.scale_up, self.drift, self.static_scale_up,
            self.failed_launch,
        ]  # fmt: skip


def check(tools: Path) -> None:
    with ExitStack() as stack:
        checks = Checks(KarpenterLab(stack, tools))
        for step in checks.steps():
            first = len(checks.commands)
            try:
                step()
            except AssertionError:
                for command in [checks.watch, *checks.commands[first:]]:
                    command.show_log()
                raise
            print("checked", step.__name__, flush=True)


if __name__ == "__main__":
    check(Path(sys.argv[1]))
