"""`make bench`: times the whole process on large files, side by side with other readers."""

import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from generate import (
    NOW,
    Generator,
    Json,
    blocked_drains,
    cluster_api,
    gardener,
    karpenter,
    pending_pods,
    small_groups,
    write_list,
    write_stream,
    write_yaml,
)
from targets import Target, report
from workloads import workloads

ROOT = Path(__file__).resolve().parent.parent
BINARY = str(ROOT / "target/dist/nodegroup-status")
YARDSTICK = str(ROOT / "target/dist/examples/yardstick")
DATA = ROOT / "target/bench"


@dataclass
class Result:
    ms: float
    mib: float


def generated(name: str, write: Callable[[Iterable[Json], TextIO], None], objects: Iterable[Json]) -> str:
    path = DATA / name
    changed = max((ROOT / "bench" / script).stat().st_mtime for script in ["generate.py", "workloads.py"])
    if not path.exists() or path.stat().st_mtime < changed:
        print(f"generating {name}", file=sys.stderr)
        unfinished = path.with_suffix(".part")
        with unfinished.open("w") as out:
            write(objects, out)
        unfinished.rename(path)
    return str(path)


def write_context(objects: Iterable[Json], out: TextIO) -> None:
    """What shell-operator would hand to the hook, by way of the hook's own filters."""
    everything = list(objects)
    snapshots = {}
    for binding in json.loads(subprocess.check_output([BINARY, "--config"]))["kubernetes"]:
        names = binding.get("nameSelector", {}).get("matchNames")
        own = [it for it in everything if (it["apiVersion"], it["kind"]) == (binding["apiVersion"], binding["kind"])]
        own = [it for it in own if names is None or it["metadata"]["name"] in names]
        program = f"map({{filterResult: ({binding['jqFilter']})}})"
        snapshots[binding["name"]] = json.loads(
            subprocess.check_output(["jq", program], input=json.dumps(own).encode())
        )
    json.dump([{"binding": "nodes", "snapshots": snapshots, "type": "Group"}], out, indent=2, sort_keys=True)


def measure(commands: dict[str, list[str]], rounds: int) -> dict[str, Result]:
    """The commands take turns in shuffled order, so that noise and a cold cache touch them all alike."""
    order = random.Random(1)
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in order.sample(list(commands.items()), len(commands)):
            start = time.perf_counter()
            run(command)
            times[name].append((time.perf_counter() - start) * 1000)
    results = {name: Result(statistics.median(times[name]), peak_mib(command)) for name, command in commands.items()}
    for name, result in results.items():
        print(f"{name:<34}{result.ms:>9.1f} ms{result.mib:>9.1f} MiB", flush=True)
    return results


def peak_mib(command: list[str]) -> float:
    # A child forked from Python would inherit Python's own peak.
    return int(run(["time", "-f", "%M", *command]).split()[-1]) / 1024


def run(command: list[str]) -> bytes:
    """Gives stderr. `can-drain` exits 1 when its verdict is no."""
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode != 1 or "can-drain" not in command:
        done.check_returncode()
    return done.stderr


def growth_with_groups() -> list[Target]:
    """Ten times the groups may take 20 times as long. A step that is quadratic would take 100 times as long."""
    ratios = []
    for source in ["deckhouse", "magnum", "kops", "vsphere"]:
        paths = [generated(f"{source}-{size}.json", write_stream, small_groups(source, size)) for size in [1000, 10000]]
        for command in ["--all", "explain"] + ["plan"] * (source != "deckhouse"):
            runs = {f"{Path(path).stem}, {command}": [BINARY, command, path, "--assume-complete"] for path in paths}
            few, many = measure(runs, 5).values()
            ratios.append((f"{source} {command}, 10 x groups", many.ms / few.ms, 20.0))
    for source in ["cluster-api", "karpenter", "gardener", "openshift", "label"]:
        paths = [generated(f"{source}-{size}.json", write_stream, small_groups(source, size)) for size in [1000, 10000]]
        few, many = measure({f"{Path(path).stem}, explain": [BINARY, "explain", path] for path in paths}, 5).values()
        ratios.append((f"{source} explain, 10 x groups", many.ms / few.ms, 20.0))
    return ratios


def growth_with_pods() -> list[Target]:
    """Groups, nodes, Pods and budgets all grow tenfold, so that comparing each with each would take 100 times as long."""
    ratios = []
    for name, objects, size in [("pending", pending_pods, 300), ("drains", blocked_drains, 200)]:
        paths = [generated(f"{name}-{count}.json", write_stream, objects(count)) for count in [size, size * 10]]
        runs = {f"{Path(path).stem}, explain": [BINARY, "explain", path, "--now", NOW] for path in paths}
        few, many = measure(runs, 5).values()
        ratios.append((f"{name} explain, 10 x all", many.ms / few.ms, 20.0))
    return ratios


def drains() -> list[Target]:
    """The group has 10 nodes in the small cluster and 100 in the large one. `pool-0` is full, and `pool-1` is not."""
    paths = [generated(f"workloads-{nodes}.json", write_list, workloads(nodes)) for nodes in [500, 5000]]
    print(f"{Path(paths[1]).name:<34}{Path(paths[1]).stat().st_size / 1e6:>9.1f} MB")
    targets: list[Target] = []
    for command, group, verdict in [("can-drain", "pool-0", "no"), ("can-drain", "pool-1", "yes"), ("explain", "pool-1", "")]:
        runs = {f"{Path(path).stem}, {command} {group}": [BINARY, command, path, "-g", group] for path in paths}
        for own in runs.values():
            said = subprocess.run([*own, "-o", "json"], stdout=subprocess.PIPE, check=False).stdout
            if json.loads(said).get("verdict", "") != verdict:
                raise AssertionError(f"{own} should have the verdict {verdict!r}")
        few, many = measure(runs, 5).values()
        name = f"{command} {group}"
        targets += [(f"{name}, ms", many.ms, 5000), (f"{name}, MiB", many.mib, 256)]
        targets.append((f"{name}, 10 x all", many.ms / few.ms, 20.0))
    return targets


def main() -> int:
    DATA.mkdir(parents=True, exist_ok=True)
    dump = generated("dump.json", write_list, Generator().deckhouse(100))
    large = generated("large.json", write_list, Generator().deckhouse(1000))
    yaml = generated("dump.yaml", write_yaml, Generator().deckhouse(100))
    # It depends on the hook's filters too.
    (DATA / "context.json").unlink(missing_ok=True)
    context = generated("context.json", write_context, Generator().deckhouse(100))
    sources = {
        name: generated(f"{name}.json", write_stream, getattr(Generator(), name)(5000))
        for name in ["magnum", "kops", "vsphere"]
    }
    management = generated("management.json", write_list, cluster_api(200, 5000))
    platforms = {
        "5,000 NodeClaims": generated("karpenter.json", write_list, karpenter(5000)),
        "200 shoots": generated("seed.json", write_list, gardener(200, 5000)),
    }
    for path in [dump, large, yaml, context, management, *sources.values(), *platforms.values()]:
        print(f"{Path(path).name:<34}{Path(path).stat().st_size / 1e6:>9.1f} MB")

    def ours(*arguments: str) -> list[str]:
        return [BINARY, *arguments, "--now", NOW]

    python = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", dump]
    fast = {
        "dump": ours(dump),
        "dump, yardstick": [YARDSTICK, dump],
        "dump, explain": ours("explain", dump),
        "ten times": ours(large),
    }
    it = measure(fast | {"dump, Python": python, "dump, jq": ["jq", "empty", dump]}, 21)
    it |= measure({"context": ours(context), "context, yardstick": [YARDSTICK, context]}, 21)
    it |= measure({"YAML": ours(yaml)}, 5)
    it |= measure({name: ours(path) for name, path in sources.items()}, 5)
    it |= measure({"200 clusters": ours("explain", management)}, 5)
    it |= measure({name: ours("explain", path) for name, path in platforms.items()}, 5)

    base = it["dump"].ms
    targets: list[Target] = [
        ("dump / yardstick", base / it["dump, yardstick"].ms, 2),
        ("dump x 3 / Python", base * 3 / it["dump, Python"].ms, 1),
        ("dump x 4 / jq", base * 4 / it["dump, jq"].ms, 1),
        ("dump, MiB", it["dump"].mib, 28),
        ("ten times / dump", it["ten times"].ms / base, 11),
        ("ten times, MiB", it["ten times"].mib, 160),
        ("context / yardstick", it["context"].ms / it["context, yardstick"].ms, 5),
        ("YAML, MiB", it["YAML"].mib, 64),
        ("explain / dump", it["dump, explain"].ms / base, 1.5),
        ("explain, MiB", it["dump, explain"].mib, 32),
        *[(f"{name}, ms", it[name].ms, 1000) for name in [*sources, "200 clusters", *platforms]],
        *[(f"{name}, MiB", it[name].mib, 64) for name in platforms],
        *growth_with_groups(),
        *growth_with_pods(),
        *drains(),
    ]
    return report(targets)


if __name__ == "__main__":
    sys.exit(main())
