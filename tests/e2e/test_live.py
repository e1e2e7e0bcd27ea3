"""`explain --live`, `wait`, `watch` and `diff` against real API servers."""

import json
import os
import time
from pathlib import Path

from case import CHECKSUM, POOLS, QUOTA, Case, failure, kubernetes, machine, node, ready, secrets, staffed, static_group
from following import Follower
from harness import BINARY, Cluster, free_port, run, until

UPDATE = "update.node.deckhouse.io/approved"


class Live(Case):
    def start(self, *groups):
        self.start_cluster(["nodegroup", "mcm"]).create(
            *secrets(web="one", db="one"), *(item for name in groups for item in staffed(name, 1))
        )

    def spawn(self, *arguments):
        """Gives the process, and a function that gives all that it has printed."""
        follower = Follower(self.cluster, *arguments, "--interval", "300ms", "--kubeconfig", self.cluster.kubeconfig)
        return follower.child, follower.output

    def test_wait_passes_at_the_right_step_and_no_earlier(self):
        self.start("db")
        cluster = self.cluster
        process, output = self.spawn("wait", "-g", "web", "--for", "settled")

        def waits_with(reason):
            until(reason, lambda: reason in (output().splitlines() or [""])[-1])
            self.assertIsNone(process.poll(), output())

        waits_with("no such group yet")
        cluster.create(*staffed("web", 1))
        cluster.patch(POOLS, "web", {"spec": {"replicas": 2}})
        waits_with("1 of 2 nodes are Ready")
        cluster.server.kill()
        waits_with("cannot read the cluster")
        cluster.server.start()
        cluster.await_server()
        cluster.create(machine("web-1", "web"), node("web-1", "web", "old"))
        waits_with("1 of 2 nodes are up to date")
        cluster.kubectl("annotate", "--overwrite", "node", "web-1", f"{CHECKSUM}=one", f"{UPDATE}=")
        waits_with("has not observed the spec")
        cluster.patch(
            "nodegroup",
            "web",
            {"status": {"deckhouse": {"observed": {"checkSum": "a", "lastTimestamp": "2100-01-01T00:00:00Z"}}}},
        )
        waits_with("the group is updating")
        cluster.kubectl("annotate", "node", "web-1", f"{UPDATE}-")
        self.assertEqual((process.wait(60), output().splitlines()[-1]), (0, "web: settled"))

    def test_wait_gives_up_with_the_reason(self):
        self.start("web")
        cluster = self.cluster
        cluster.create(machine("web-1", "web"))
        cluster.patch(POOLS, "web", {"spec": {"replicas": 2}})
        cluster.patch(POOLS, "web", failure("web-1", QUOTA))
        wait = [BINARY, "wait", "-g", "web", "--kubeconfig", cluster.kubeconfig, "--for"]
        self.assertIn("Not ready after 8s: web: 1 of 2", run(*wait, "ready", "--timeout", "8s", codes=(1,)).stdout)
        failed = json.loads(run(*wait, "ready", "--fail-fast", "-o", "json", codes=(1,)).stdout)
        self.assertEqual((failed["result"], failed["groups"][0]["failures"][0]["class"]), ("failed", "Quota"))
        self.assertIn("nowhere", run(*wait, "ready", "--context", "nowhere", codes=(2,)).stderr)

        cluster.kubectl("create", "serviceaccount", "nobody")
        cluster.kubectl("create", "clusterrole", "groups", "--verb=list", "--resource=nodegroups.deckhouse.io")
        cluster.kubectl(
            "create", "clusterrolebinding", "groups", "--clusterrole=groups", "--serviceaccount=default:nobody"
        )
        wait[-2] = cluster.write_kubeconfig("nobody", cluster.kubectl("create", "token", "nobody").strip())
        self.assertIn("cannot determine whether", run(*wait, "ready", codes=(2,)).stderr)

    def test_wait_does_not_pass_a_change_that_nothing_has_acted_on(self):
        self.start("web")
        cluster = self.cluster

        def observe(when, **rest):
            observed = {"checkSum": "a", "lastTimestamp": when}
            cluster.patch("nodegroup", "web", {"status": {"deckhouse": {"observed": observed} | rest}})

        def waits_with(reason, group="web"):
            _, output = self.spawn("wait", "-g", group, "--for", "up-to-date", "--timeout", "20s")
            until(reason, lambda: reason in output(), 20)

        observe("2020-01-01T00:00:00Z")
        change = {"metadata": {"labels": {"chart": "2"}}, "spec": {"cloudInstances": {"maxPerZone": 6}}}
        cluster.kubectl("patch", "nodegroup", "web", "--type=merge", "--field-manager=helm", "-p", json.dumps(change))
        waits_with("has not observed the spec")
        observe("2100-01-01T00:00:00Z", synced="False")
        waits_with("has not observed the spec")
        observe("2100-01-01T00:00:00Z", synced="True")

        cluster.patch(POOLS, "web", {"spec": {"minReadySeconds": 9}})
        cluster.patch(POOLS, "web", {"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1}})
        waits_with("has not observed the spec")
        cluster.patch(POOLS, "web", {"status": {"observedGeneration": 2, "updatedReplicas": None}})
        waits_with("still has machines to replace")
        cluster.patch(POOLS, "web", {"status": {"updatedReplicas": 1}})
        waits_with("web: up-to-date")

        cluster.patch("nodegroup", "web", {"metadata": {"finalizers": ["example.com/hold"]}})
        cluster.kubectl("delete", "nodegroup", "web", "--wait=false")
        waits_with("the group is being deleted")
        cluster.create(static_group("empty"))
        waits_with("has no nodes, and is not scaled to zero", "empty")

    def test_wait_and_watch_stay_on_the_cluster_where_they_began(self):
        self.start("web")
        self.cluster.kubectl("cordon", "web-0")
        other = Cluster(self.stack, ["nodegroup", "mcm"])
        other.create(*secrets(web="one"), *staffed("web", 1))
        path, of_other = Path(self.cluster.kubeconfig), Path(other.kubeconfig).read_text()
        config = json.loads(path.read_text())
        for key in ["clusters", "users", "contexts"]:
            config[key] += json.loads(of_other.replace('"it"', '"other"'))[key]
        path.write_text(json.dumps(config))
        wait, of_wait = self.spawn("wait", "-g", "web", "--for", "ready")
        watch, of_watch = self.spawn("watch")
        until("the first readings", lambda: "0 of 1" in of_wait() and "the group is present" in of_watch())

        self.cluster.kubectl("config", "use-context", "other")
        time.sleep(8)
        self.assertEqual((wait.poll(), "ended" in of_watch()), (None, False))

        os.replace(other.kubeconfig, path)
        self.assertEqual((wait.wait(60), watch.wait(60)), (2, 2))
        self.assertIn("reaches a different cluster", of_wait())

    def test_a_suggested_command_reaches_the_cluster_that_was_looked_at(self):
        self.start("web")
        cluster = self.cluster
        server = [f"--server=https://127.0.0.1:{cluster.port}", "--insecure-skip-tls-verify"]
        for flags, env in [
            ([], {"KUBECONFIG": cluster.kubeconfig}),
            (["--", "--kubeconfig", cluster.kubeconfig, *server, "--token", cluster.token], {}),
            ([], {"NODEGROUP_STATUS_KUBECTL": f"env KUBECONFIG={cluster.kubeconfig} kubectl"}),
        ]:
            cluster.kubectl("cordon", "web-0")
            command = run(BINARY, "explain", "--live", "-o", "jsonpath=$..findings[0].command", *flags, env=env).stdout
            self.assertNotIn(cluster.token, command)
            run("sh", stdin=command)
            self.assertNotIn("unschedulable", cluster.get("node", "web-0")["spec"])

    def test_collect_keeps_no_event_about_a_tenants_objects(self):
        self.start("web")
        for api, kind in [("helm.toolkit.fluxcd.io/v2", "HelmRelease"), ("v1", "Node")]:
            about = {"apiVersion": api, "kind": kind, "name": "web-0", "namespace": "default"}
            self.cluster.create(kubernetes("v1", "Event", kind.lower(), involvedObject=about, type="Warning"))
        snapshot = json.loads(run(BINARY, "collect", "--kubeconfig", self.cluster.kubeconfig).stdout)
        self.assertEqual([it["involvedObject"]["kind"] for it in snapshot["cluster_events"]], ["Node"])

    def test_a_recorded_incident_gives_a_timeline(self):
        self.start("web", "db")
        folder = self.cluster.home / "record"
        _, output = self.spawn("watch", "-g", "web", "--record", str(folder))
        until("the first reading", lambda: "the group is present" in output())
        for is_ready, line in [(False, "error NotReady began"), (True, "NotReady ended after")]:
            self.cluster.patch("node", "web-0", {"status": ready(is_ready, lastTransitionTime="2020-01-01T00:00:00Z")})
            if not is_ready:
                self.cluster.kubectl("cordon", "web-0")
            else:
                self.cluster.kubectl("uncordon", "web-0")
            until(line, lambda line=line: line in output())
        files = sorted(folder.glob("*.json"))
        self.assertEqual({file.stat().st_mode & 0o777 for file in files}, {0o600})
        self.assertEqual([item["metadata"]["name"] for item in json.loads(files[0].read_text())["nodes"]], ["web-0"])
        changes = json.loads(run(BINARY, "diff", *files, "-o", "json", codes=(1,)).stdout)["changes"]
        self.assertEqual(
            [(change["name"], change["to"]) for change in changes if change["part"] == "finding"],
            [("NotReady", "error"), ("NotReady", None)],
        )
        self.assertEqual(run(BINARY, "diff", files[0], files[-1]).stdout, "")

    def test_three_contexts_of_which_one_is_dead(self):
        self.start("web")
        self.cluster.kubectl("cordon", "web-0")
        other = Cluster(self.stack, ["nodegroup", "mcm"])
        other.create(*secrets(db="one"), *staffed("db", 1))
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "calm",
            "clusters": [],
            "users": [],
            "contexts": [],
        }
        for name, port, token in [
            ("calm", other.port, other.token),
            ("dead", free_port(), "a"),
            ("sick", self.cluster.port, self.cluster.token),
        ]:
            config["clusters"].append(
                {"name": name, "cluster": {"server": f"https://127.0.0.1:{port}", "insecure-skip-tls-verify": True}}
            )
            config["users"].append({"name": name, "user": {"token": token}})
            config["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
        (other.home / "all").write_text(json.dumps(config))
        folder = Path(self.path_with().split(":")[0])
        (folder / "kubectl-nodegroup_status").symlink_to(BINARY)
        env = {"KUBECONFIG": str(other.home / "all"), "PATH": f"{folder}:{os.environ['PATH']}"}

        text = run("kubectl", "nodegroup-status", "--all-contexts", env=env).stdout
        self.assertEqual(
            [line.split()[0] for line in text.splitlines()[2:6]], ["CLUSTER", "dead", "sick", "calm"], text
        )
        self.assertIn(f"kubectl --kubeconfig={env['KUBECONFIG']} --context=sick uncordon web-0", text)
        self.assertIn("1 healthy", run("kubectl", "nodegroup-status", env=env).stdout)

        files = [other.home / f"{name}.json" for name in ["calm", "sick"]]
        for file in files:
            file.write_text(run(BINARY, "collect", "--context", file.stem, env=env).stdout)
        clusters = json.loads(run(BINARY, "explain", *files, "-o", "json").stdout)["clusters"]
        self.assertEqual(
            [(cluster["name"], cluster["groups"][0]["health"]) for cluster in clusters],
            [("calm", "healthy"), ("sick", "error")],
        )
        self.assertIn("different clusters", run(BINARY, *files, codes=(2,)).stderr)
