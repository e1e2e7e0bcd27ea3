"""The part of `make bench-cluster` that measures `serve`."""

import http.client
import statistics
import time
from contextlib import ExitStack
from datetime import UTC, datetime

from generate import GROUP_LABEL, Json
from harness import Cluster, free_port, until
from live import Follower, measure_churn, memory_mib, not_ready_and_back
from targets import Target

# A kubelet rewrites its Node's status this often, even if nothing has changed.
HEARTBEAT_SECONDS = 300
QUIET_SECONDS = 60


class Serve(Follower):
    def __init__(self, stack: ExitStack, cluster: Cluster, probe: Json) -> None:
        self.port = free_port()
        self.scrape_seconds: list[float] = []
        group = probe["metadata"]["labels"][GROUP_LABEL]
        self.probed_series = f'd8_node_group_status_ready{{node_group="{group}"'
        super().__init__(stack, cluster, "serve", f"--listen=127.0.0.1:{self.port}")
        until("the first reading", lambda: ": ready" in self.log.read_text())
        time.sleep(2)

    def scrape(self) -> list[str]:
        start, connection = time.monotonic(), http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", "/metrics")
        page = connection.getresponse().read()
        self.scrape_seconds.append(time.monotonic() - start)
        return [line for line in page.decode().splitlines() if not line.startswith("#")]

    def probed_sample(self) -> str:
        [sample] = [line for line in self.scrape() if line.startswith(self.probed_series)]
        return sample

    def seconds_until_shown(self, name: str, patch: Json) -> float:
        before, start = self.probed_sample(), time.monotonic()
        self.cluster.request("PATCH", f"/api/v1/nodes/{name}/status", patch)
        while self.probed_sample() == before:
            assert time.monotonic() - start < 60, f"the change of {name} never showed"
            time.sleep(0.02)
        return time.monotonic() - start


def percent_of_core_at_rest(serve: Serve) -> float:
    """Nothing changes, and Prometheus scrapes every 15 seconds."""
    start, cpu = time.monotonic(), serve.cpu_seconds()
    for _ in range(QUIET_SECONDS // 15):
        time.sleep(15)
        serve.scrape()
    return 100 * (serve.cpu_seconds() - cpu) / (time.monotonic() - start)


def percent_of_core_with_heartbeats(serve: Serve, nodes: list[Json]) -> float:
    connection, start, cpu = serve.cluster.connect(), time.monotonic(), serve.cpu_seconds()
    count = len(nodes) * QUIET_SECONDS // HEARTBEAT_SECONDS
    for number, node in enumerate(nodes[:count]):
        time.sleep(max(0, start + number * QUIET_SECONDS / count - time.monotonic()))
        now = datetime.now(UTC).strftime("%FT%TZ")
        conditions = [it | {"lastHeartbeatTime": now} for it in node["status"]["conditions"]]
        path = f"/api/v1/nodes/{node['metadata']['name']}/status"
        serve.cluster.send(connection, "PATCH", path, {"status": {"conditions": conditions}}).read()
    return 100 * (serve.cpu_seconds() - cpu) / (time.monotonic() - start)


def time_serve(cluster: Cluster, nodes: list[Json]) -> list[Target]:
    probe = nodes[-1]
    with ExitStack() as stack:
        serve = Serve(stack, cluster, probe)
        at_rest, with_heartbeats = percent_of_core_at_rest(serve), percent_of_core_with_heartbeats(serve, nodes)
        # Each change follows the one before it at once, so it meets the longest wait between two readings.
        seconds = [serve.seconds_until_shown(probe["metadata"]["name"], it) for it in not_ready_and_back(probe) * 6]
        print(f"serve, until a change shows: median {statistics.median(seconds):.2f} s", flush=True)
        start, cpu = time.monotonic(), serve.cpu_seconds()
        targets = measure_churn(serve, nodes[:500], probe, not_ready_and_back(probe))
        print(f"its CPU under that load: {100 * (serve.cpu_seconds() - cpu) / (time.monotonic() - start):.1f}% of a core")
        scrapes = [1000 * it for it in serve.scrape_seconds]
        print(f"{len(scrapes)} scrapes: median {statistics.median(scrapes):.1f} ms, at most {max(scrapes):.1f} ms")
        targets += [("serve, samples", len(serve.scrape()), 5000), ("serve, MiB", memory_mib(serve, "VmHWM"), 64)]
    return [
        ("serve, % of a core at rest", at_rest, 1),
        ("serve, % of a core with heartbeats", with_heartbeats, 2),
        ("serve, s until a change shows", max(seconds), 1),
        ("serve, ms for the slowest scrape", max(scrapes), 50),
        *targets,
    ]
