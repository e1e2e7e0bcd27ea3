"""The hook's jq filters, run by the operators' own gojq."""

import json
import unittest

from harness import BINARY, ROOT, run

NOW = "2026-12-25T09:05:38Z"


def bindings(source):
    return json.loads(run(BINARY, "--config", "--hook", source, env={"NODEGROUP_STATUS_SOURCES": source}).stdout)[
        "kubernetes"
    ]


def gojq(program, objects):
    return json.loads(run("gojq", f"map({program})", stdin=json.dumps(objects)).stdout)


def objects_in(path):
    return json.loads(run("gojq", "--yaml-input", "--slurp", "map(.items[]? // .)", path).stdout)


def is_bound(binding, it):
    group = lambda api_version: api_version.rpartition("/")[0]
    names = binding.get("nameSelector", {}).get("matchNames")
    same_type = (group(it.get("apiVersion", "")), it.get("kind")) == (group(binding["apiVersion"]), binding["kind"])
    namespaces = binding.get("namespace", {}).get("nameSelector", {}).get("matchNames")
    is_selected = lambda key, values: values is None or it["metadata"].get(key, values[0]) in values
    return same_type and is_selected("name", names) and is_selected("namespace", namespaces)


def spoiled(value):
    """Copies of `value`, each with one part replaced by something of another type."""
    yield from [None, "text", 7, [], ["text", None, 7], {}]
    if isinstance(value, dict):
        yield from (value | {key: other} for key in value for other in spoiled(value[key]))
    elif isinstance(value, list) and value:
        yield from ([other] for other in spoiled(value[0]))


class Filters(unittest.TestCase):
    def situations(self):
        patterns = {
            "deckhouse": ["deckhouse/status-*", "deckhouse/go-hook-*"],
            "vsphere": ["vsphere/*"],
            "magnum": ["magnum/*"],
            "kops": ["kops/*"],
        }
        for source, globs in patterns.items():
            paths = [path for glob in globs for path in sorted(ROOT.glob(f"testdata/{glob}/input.yaml"))]
            self.assertTrue(paths)
            paths += [ROOT / "testdata/cluster/kubectl.yaml"] if source == "deckhouse" else []
            bound = bindings(source)
            yield from ((path, bound, objects_in(path)) for path in paths)

    def test_a_filtered_object_gives_the_same_result_as_the_whole_one(self):
        for path, bound, whole in self.situations():
            with self.subTest(path.parent.name):
                filtered = [it for it in whole if not any(is_bound(binding, it) for binding in bound)]
                for binding in bound:
                    filtered += gojq(binding["jqFilter"], [it for it in whole if is_bound(binding, it)])
                for command in [["--all"], ["explain", "-o", "json"]]:
                    results = [
                        run(BINARY, *command, "--now", NOW, stdin=json.dumps(it), codes=(0, 1, 2))
                        for it in [whole, filtered]
                    ]
                    self.assertEqual(*[(it.returncode, it.stdout) for it in results])

    def test_no_filter_fails_on_an_object_of_the_wrong_shape(self):
        samples = {}
        for _, bound, whole in self.situations():
            for binding in bound:
                samples.setdefault(binding["jqFilter"], []).extend(it for it in whole if is_bound(binding, it))
        for program, objects in samples.items():
            largest = sorted(objects, key=lambda it: -len(str(it)))[:8]
            # The API server validates the metadata of every object, but a CRD may accept anything in the other parts.
            variants = [
                it | {key: other}
                for it in largest
                for key in ["spec", "status", "data"]
                for other in spoiled(it.get(key))
            ]
            self.assertEqual(len(gojq(program, variants)), len(variants))
