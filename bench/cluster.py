"""`make bench-cluster`: 100 groups and 5,000 nodes under shell-operator, with the shipped rate limits."""

import json
import re
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from generate import GROUP_LABEL, Generator, Json
from harness import BINARY, CRDS, MACHINES, Cluster, Operator, Process, run, until
from targets import Target, report

GROUPS = 100
TRIALS = 11
NODE_GROUPS = "/apis/deckhouse.io/v1/nodegroups"


def create(cluster: Cluster, objects: list[Json]) -> None:
    connection = cluster.connect()
    for item in objects:
        api = "/api/v1" if item["apiVersion"] == "v1" else f"/apis/{item['apiVersion']}"
        scope = f"/namespaces/{item['metadata']['namespace']}" if "namespace" in item["metadata"] else ""
        response = cluster.send(connection, "POST", f"{api}{scope}/{item['kind'].lower()}s", item)
        answer = response.read()
        assert response.status == 201, answer


def seconds_until_status(cluster: Cluster, node: Json) -> float:
    """From sending the node's change to seeing the group's on a watch."""
    name, group = node["metadata"]["name"], node["metadata"]["labels"][GROUP_LABEL]
    watch = cluster.send(
        cluster.connect(), "GET", f"{NODE_GROUPS}?watch=1&resourceVersion=0&fieldSelector=metadata.name={group}"
    )
    ready = json.loads(watch.readline())["object"]["status"]["ready"]
    start = time.monotonic()
    cluster.request(
        "PATCH", f"/api/v1/nodes/{name}/status", {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    )
    assert json.loads(watch.readline())["object"]["status"]["ready"] == ready - 1
    return time.monotonic() - start


def time_collect(cluster: Cluster) -> list[Target]:
    """`collect | explain` in turns with its floor: the two long lists, raw and side by side."""
    kubectl = f"kubectl --kubeconfig={cluster.kubeconfig} get --raw"
    machines = f"/apis/machine.sapcloud.io/v1alpha1/namespaces/{MACHINES}/machines"
    commands = {
        "the raw lists": f"{kubectl} /api/v1/nodes & {kubectl} {machines}; wait",
        "collect | explain": f"{BINARY} collect -- --kubeconfig={cluster.kubeconfig} | {BINARY} explain",
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    peak_kib = dict.fromkeys(commands, 0)
    for _ in range(7):
        for name, command in commands.items():
            start = time.monotonic()
            done = run("time", "-f", "%M", "bash", "-o", "pipefail", "-c", f"({command}) >/dev/null")
            seconds[name].append(time.monotonic() - start)
            peak_kib[name] = max(peak_kib[name], int(done.stderr.split()[-1]))
    floor, ours = [statistics.median(times) for times in seconds.values()]
    for name in commands:
        print(
            f"{name}: median {statistics.median(seconds[name]):.2f} s, largest process {peak_kib[name] / 1024:.0f} MiB"
        )
    return [("collect | explain / floor", ours / floor, 1.5), ("collect, MiB", peak_kib["collect | explain"] / 1024, 128)]


def time_watch(cluster: Cluster, node: Json) -> list[Target]:
    """How soon `watch -g` shows a change at the default interval, and its memory over a hundred looks."""
    name, group = node["metadata"]["name"], node["metadata"]["labels"][GROUP_LABEL]
    log = cluster.home / "watch.log"
    command = [BINARY, "watch", "-g", group, "--kubeconfig", cluster.kubeconfig]

    def change_shows(lines: int) -> bool:
        return log.read_text().count(f"node {name}:") >= lines

    def toggle(number: int) -> float:
        start = time.monotonic()
        cluster.request("PATCH", f"/api/v1/nodes/{name}", {"spec": {"unschedulable": number % 2 == 1}})
        until("the change", lambda: change_shows(number))
        return time.monotonic() - start

    with ExitStack() as stack:
        Process(stack, log, command)
        until("the first look", lambda: log.read_text())
        slowest = max(toggle(number) for number in range(1, 5))
    with ExitStack() as stack:
        watch = Process(stack, log, [*command, "--interval", "0s"])
        time.sleep(5)
        resident = []
        for number in range(5, 105):
            toggle(number)
            resident.append(memory_mib(watch, "VmRSS"))
        first, last = statistics.median(resident[:20]), statistics.median(resident[-20:])
        print(f"its memory over a hundred changes: {first:.0f} MiB at first, {last:.0f} MiB at last", flush=True)
    return [("watch -g, s", slowest, 10), ("watch -g, memory growth", last / first, 1.2)]


def memory_mib(process: Process, field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process.child.pid}/status").read_text())[0]) / 1024


def time_hook(cluster: Cluster, nodes: list[Json]) -> list[Target]:
    kubeconfig = cluster.deploy("deploy")
    before, start = cluster.writes("nodegroups"), time.monotonic()
    operator = Operator(cluster, kubeconfig)

    def has_status() -> bool:
        time.sleep(1)
        return all("status" in group for group in json.loads(cluster.request("GET", NODE_GROUPS)[1])["items"])

    until("every status", has_status, 600)
    elapsed = time.monotonic() - start
    time.sleep(20)
    print(f"at start: {cluster.writes('nodegroups') - before} writes; every group has a status after {elapsed:.0f} s")

    seconds, writes = [], []
    for node in nodes[::400][:TRIALS]:
        before = cluster.writes("nodegroups", "events")
        seconds.append(seconds_until_status(cluster, node))
        time.sleep(6)
        writes.append(cluster.writes("nodegroups", "events") - before)
    print(
        f"one node turns NotReady: median {statistics.median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}"
    )
    print(f"writes for each: {writes}")
    print(f"binding context: {statistics.median(path.stat().st_size for path in operator.contexts()) / 1e6:.1f} MB")
    return [
        ("from a change to the status, s", statistics.median(seconds), 1),
        ("writes for a change", max(writes), 1),
        ("the operator, MiB", memory_mib(operator, "VmHWM"), 700),
        ("samples", len(operator.metrics()), 5000),
    ]


def main(stack: ExitStack) -> int:
    cluster = Cluster(stack, list(CRDS))
    objects = list(Generator().deckhouse(GROUPS, troubled=False))
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda start: create(cluster, objects[start::4]), range(4)))
    nodes = [item for item in objects if item["kind"] == "Node"]
    return report(time_collect(cluster) + time_watch(cluster, nodes[-1]) + time_hook(cluster, nodes))


if __name__ == "__main__":
    with ExitStack() as cleanup:
        sys.exit(main(cleanup))
