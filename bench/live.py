"""The part of `make bench-cluster` that measures `explain --live` and `watch`."""

import json
import os
import re
import statistics
import time
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from generate import GROUP_LABEL, Json
from harness import BINARY, MACHINES, Cluster, Process, run, until, write_script
from targets import Target

RUNS = 11
CHANGES_PER_SECOND = 100
CHURN_SECONDS = 90
WRITERS = 4


def with_slow_login(cluster: Cluster) -> str:
    """A kubeconfig whose login plugin takes half a second."""
    api_version = "client.authentication.k8s.io/v1"
    reply = {"apiVersion": api_version, "kind": "ExecCredential", "status": {"token": cluster.token}}
    write_script(cluster.home / "login", f"#!/bin/sh\nsleep 0.5\necho '{json.dumps(reply)}'\n")
    plugin = {"apiVersion": api_version, "command": str(cluster.home / "login"), "interactiveMode": "Never"}
    return cluster.write_kubeconfig("plugin", user={"exec": plugin})


def time_explain(cluster: Cluster) -> list[Target]:
    """Each command takes turns with its floor: the two long lists, raw and side by side."""
    machines = f"/apis/machine.sapcloud.io/v1alpha1/namespaces/{MACHINES}/machines"
    commands = {}
    for login, kubeconfig in [("", cluster.kubeconfig), (", slow login", with_slow_login(cluster))]:
        kubectl = f"kubectl --kubeconfig={kubeconfig} get --raw"
        commands[f"floor{login}"] = f"{kubectl} /api/v1/nodes & {kubectl} {machines}; wait"
        commands[f"explain --live{login}"] = f"{BINARY} explain --live --kubeconfig={kubeconfig}"
    commands["through kubectl"] = f"{BINARY} explain --live -- --kubeconfig={cluster.kubeconfig}"
    commands["collect"] = f"{BINARY} collect --kubeconfig={cluster.kubeconfig}"
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    peak_mib = dict.fromkeys(commands, 0.0)
    for _ in range(RUNS):
        for name, command in commands.items():
            start = time.monotonic()
            done = run("time", "-f", "%M", "bash", "-c", f"({command}) >/dev/null")
            seconds[name].append(time.monotonic() - start)
            peak_mib[name] = max(peak_mib[name], int(done.stderr.split()[-1]) / 1024)
    median = {name: statistics.median(times) for name, times in seconds.items()}
    for name in commands:
        print(f"{name}: median {median[name]:.2f} s, largest process {peak_mib[name]:.0f} MiB", flush=True)
    targets: list[Target] = [("collect, MiB", peak_mib["collect"], 128)]
    for login in ["", ", slow login"]:
        name = f"explain --live{login}"
        targets += [(f"{name} / floor", median[name] / median[f"floor{login}"], 1.2), (f"{name}, MiB", peak_mib[name], 64)]
    return targets


class Follower(Process, ABC):
    """A command that follows the cluster."""

    def __init__(self, stack: ExitStack, cluster: Cluster, command: str, *flags: str) -> None:
        self.cluster, self.name = cluster, command
        log = cluster.home / f"{command}-{time.monotonic()}.log"
        super().__init__(stack, log, [BINARY, command, "--kubeconfig", cluster.kubeconfig, *flags])

    @abstractmethod
    def seconds_until_shown(self, name: str, patch: Json) -> float:
        """From sending a node's change until the command shows it."""

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.child.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


class Watch(Follower):
    def __init__(self, stack: ExitStack, cluster: Cluster, *flags: str) -> None:
        super().__init__(stack, cluster, "watch", *flags)
        until("the first reading", self.log.read_text)
        time.sleep(2)

    def seconds_until_shown(self, name: str, patch: Json) -> float:
        with self.log.open() as output:
            output.seek(0, os.SEEK_END)
            start, text = time.monotonic(), ""
            self.cluster.request("PATCH", f"/api/v1/nodes/{name}" + "/status" * ("status" in patch), patch)
            while f"node {name}:" not in text:
                assert time.monotonic() - start < 60, f"the change of {name} never showed"
                time.sleep(0.002)
                text += output.read()
        return time.monotonic() - start


def cordon_and_back() -> list[Json]:
    return [{"spec": {"unschedulable": True}}, {"spec": {"unschedulable": False}}]


def not_ready_and_back(node: Json) -> list[Json]:
    not_ready = [{"type": "Ready", "status": "False"}]
    return [{"status": {"conditions": conditions}} for conditions in [not_ready, node["status"]["conditions"]]]


def time_changes(watch: Watch, node: Json) -> list[float]:
    """A node is cordoned and turns NotReady, and recovers. Both changes make `watch` list more objects."""
    seconds = []
    for patch in (cordon_and_back() + not_ready_and_back(node)) * 3:
        seconds.append(watch.seconds_until_shown(node["metadata"]["name"], patch))
        time.sleep(1.5)
    return seconds


def requests(cluster: Cluster, verbs: str) -> int:
    """The API server's own count, for the resources that `watch` may read."""
    rules = json.loads(run(BINARY, "rbac", "-o", "json").stdout)["rules"]
    resources = "|".join(re.escape(resource) for rule in rules for resource in rule["resources"])
    return cluster.requests(resources, verbs)


def measure_quiet_minute(watch: Watch) -> list[Target]:
    def totals() -> list[float]:
        return [requests(watch.cluster, "LIST"), requests(watch.cluster, "WATCH|GET"), watch.cpu_seconds()]

    before = totals()
    time.sleep(60)
    lists, others, cpu = [after - earlier for after, earlier in zip(totals(), before, strict=True)]
    print(f"a quiet minute: {lists} lists, {others} watches and gets, {cpu:.2f} s of CPU", flush=True)
    return [("watch, lists in a quiet minute", lists, 0)]


def measure_churn(follower: Follower, nodes: list[Json], probe: Json, patches: list[Json]) -> list[Target]:
    """Other nodes are cordoned and uncordoned in turn. Meanwhile the probe gets the two patches in turn, to show the lag."""
    cluster, start = follower.cluster, time.monotonic()
    count = CHANGES_PER_SECOND * CHURN_SECONDS

    def write(writer: int) -> None:
        connection, own = cluster.connect(), nodes[writer::WRITERS]
        for number in range(count // WRITERS):
            time.sleep(max(0, start + number * WRITERS / CHANGES_PER_SECOND - time.monotonic()))
            lap, position = divmod(number, len(own))
            path = f"/api/v1/nodes/{own[position]['metadata']['name']}"
            cluster.send(connection, "PATCH", path, {"spec": {"unschedulable": lap % 2 == 0}}).read()

    lags: list[float] = []
    resident = []
    with ThreadPoolExecutor(WRITERS) as threads:
        writers = [threads.submit(write, writer) for writer in range(WRITERS)]
        while not all(writer.done() for writer in writers) or len(lags) % 2:
            lags.append(follower.seconds_until_shown(probe["metadata"]["name"], patches[len(lags) % 2]))
            resident.append(memory_mib(follower, "VmRSS"))
            time.sleep(1)
        for writer in writers:
            writer.result()
    rate, third = count / (time.monotonic() - start), len(resident) // 3
    middle, last = statistics.median(resident[third:-third]), statistics.median(resident[-third:])
    print(f"under {rate:.0f} changes a second: behind by a median of {statistics.median(lags):.2f} s, at most {max(lags):.2f} s")
    print(f"its memory: {middle:.0f} MiB in the second third, {last:.0f} MiB in the last", flush=True)
    return [
        (f"{follower.name} churn, changes/s too few", CHANGES_PER_SECOND - rate, 5),
        (f"{follower.name} churn, s behind at the end", statistics.median(lags[-third:]), 1),
        (f"{follower.name} churn, memory growth", last / middle, 1.1),
    ]


def time_watch(cluster: Cluster, nodes: list[Json]) -> list[Target]:
    probe = nodes[-1]
    with ExitStack() as stack:
        seconds = time_changes(Watch(stack, cluster, "-g", probe["metadata"]["labels"][GROUP_LABEL]), probe)
    with ExitStack() as stack:
        watch = Watch(stack, cluster)
        targets = measure_quiet_minute(watch)
        seconds += time_changes(watch, probe)
        print(f"until a change shows: median {statistics.median(seconds):.2f} s, at most {max(seconds):.2f} s")
        # Each of these nodes is changed an even number of times, and so ends as it began.
        targets += measure_churn(watch, nodes[:500], probe, cordon_and_back())
        targets.append(("watch, MiB", memory_mib(watch, "VmHWM"), 64))
    return [("watch, s until a change shows", max(seconds), 0.5), *targets]


def memory_mib(process: Process, field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process.child.pid}/status").read_text())[0]) / 1024
