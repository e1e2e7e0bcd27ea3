"""`make bench-cluster`: 100 groups and 5,000 nodes under the live commands, and then under shell-operator.

The arguments name the parts to run. Without any, all of them run.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from generate import GROUP_LABEL, Generator, Json
from harness import CRDS, Cluster, Operator, until
from live import memory_mib, time_explain, time_watch
from serve import time_serve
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


PARTS: dict[str, Callable[[Cluster, list[Json]], list[Target]]] = {
    "explain": lambda cluster, _: time_explain(cluster),
    "watch": time_watch,
    "serve": time_serve,
    "hook": time_hook,
}


def main(stack: ExitStack) -> int:
    cluster = Cluster(stack, list(CRDS))
    objects = list(Generator().deckhouse(GROUPS, troubled=False))
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda start: create(cluster, objects[start::4]), range(4)))
    nodes = [item for item in objects if item["kind"] == "Node"]
    return report([target for name in sys.argv[1:] or PARTS for target in PARTS[name](cluster, nodes)])


if __name__ == "__main__":
    with ExitStack() as cleanup:
        sys.exit(main(cleanup))
