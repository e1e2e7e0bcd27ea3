"""`make bench-cluster`: 100 groups and 5,000 nodes under shell-operator, with the shipped rate limits."""

import json
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from generate import GROUP_LABEL, Generator, Json
from harness import BINARY, CRDS, MACHINES, Cluster, Operator, run, until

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


def time_collect(cluster: Cluster) -> None:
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
    floor, ours = map(statistics.median, seconds.values())
    for name in commands:
        print(f"{name}: median {statistics.median(seconds[name]):.2f} s, largest process {peak_kib[name] / 1024:.0f} MiB")
    print(f"that is {ours / floor:.2f} times the floor; the targets are 1.5 and 128 MiB", flush=True)


def main(stack: ExitStack) -> None:
    cluster = Cluster(stack, list(CRDS))
    objects = list(Generator().deckhouse(GROUPS, troubled=False))
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda start: create(cluster, objects[start::4]), range(4)))

    time_collect(cluster)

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

    nodes = [item for item in objects if item["kind"] == "Node"]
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
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{operator.child.pid}/status").read_text())[0]
    print(f"the operator's peak memory: {int(peak) / 1024:.0f} MiB")


if __name__ == "__main__":
    with ExitStack() as cleanup:
        main(cleanup)
