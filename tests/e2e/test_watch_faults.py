"""`watch` when its watches, its API server or its own surroundings fail."""

import json
import os
import re
import signal
import time

from case import CHECKSUM, Case, kubernetes, node, secrets, static_group
from following import Follower, OnTerminal
from harness import BINARY, run, small_crd, until
from proxy import Proxy

APPROVED = "update.node.deckhouse.io/approved"
LONG_WATCH = "timeoutSeconds=20"


class WatchFaults(Case):
    def start(self):
        nodes = [node(f"web-{number}", "web") for number in range(3)]
        self.start_cluster(["nodegroup", "mcm"]).create(*secrets(web="one"), static_group("web"), *nodes)
        return self.cluster

    def test_no_broken_watch_gives_a_wrong_count_or_hides_a_change(self):
        cluster = self.start()
        # After a restart, the API server no longer has the events from before it.
        cluster.server.kill()
        cluster.server.start()
        cluster.await_server()
        proxy = Proxy(cluster)
        kubeconfig = cluster.write_kubeconfig("proxied", cluster={"server": proxy.url})
        watch = Follower(cluster, "watch", "--kubeconfig", kubeconfig)
        lists = []
        proxy.fault = lambda path: lists.append(path) if path.startswith("/api/v1/nodes?limit") else None

        def watch_on_nodes():
            return until("a watch", lambda: [it for it in proxy.open_watches("/nodes?") if LONG_WATCH in it.path])[-1]

        with self.subTest("cut"):
            broken = watch_on_nodes()
            lists.clear()
            broken.is_hanging = True
            cluster.kubectl("cordon", "web-0")
            broken.cut()
            watch.shows("node web-0: Ready → Ready, cordoned")
            self.assertEqual(lists, [])

        with self.subTest("expired, by the API server's own word"):
            broken = watch_on_nodes()
            broken.is_hanging = True
            cluster.kubectl("delete", "node", "web-2")
            proxy.rewrite = lambda path: path if lists else re.sub(r"(/nodes\?.*resourceVersion=)\d+", r"\g<1>2", path)
            broken.cut()
            self.assertIn("nodes: 3 → 2", watch.shows("node web-2 disappeared"))
            self.assertEqual(len(lists), 1)

        with self.subTest("hanging"):
            watch_on_nodes().is_hanging = True
            cluster.kubectl("uncordon", "web-0")
            self.assertIn("the watch on Nodes hung", watch.shows("node web-0: Ready, cordoned → Ready"))

        with self.subTest("a proxy that refuses every watch"):
            proxy.fault = lambda path: (501, "no streams") if "watch=true" in path else None
            watch_on_nodes().cut()
            watch.shows("Nodes cannot be watched (the server answered 501), so they are listed every 5s")
            cluster.create(node("web-3", "web"))
            self.assertIn("nodes: 2 → 3", watch.shows("node web-3 appeared"))
        self.assertEqual(re.findall(r"nodes: .*", watch.output()), ["nodes: 3 → 2", "nodes: 2 → 3"])

    def test_a_lost_permission_and_a_new_crd(self):
        cluster = self.start()
        cluster.kubectl("apply", "-f", "-", stdin=run(BINARY, "rbac").stdout)
        kubeconfig = cluster.account("reader", "clusterrolebinding", "--clusterrole=nodegroup-status-reader")
        watch = Follower(cluster, "watch", "--kubeconfig", kubeconfig)
        watch.shows("the group is present")

        role = run(BINARY, "rbac").stdout
        cluster.kubectl("apply", "-f", "-", stdin=role.replace('  - "nodes"\n', ""))
        self.assertIn("Nodes unknown: listing is forbidden", watch.shows("nodes: 3 → unknown"))
        cluster.kubectl("apply", "-f", "-", stdin=role)
        cluster.create(*(small_crd("karpenter.sh", ["v1"], kind, "Cluster") for kind in ["NodePool", "NodeClaim"]))
        cluster.install_crds([])
        cluster.create(kubernetes("karpenter.sh/v1", "NodePool", "burst", spec={}))
        until("both", lambda: all(text in watch.output() for text in ["unknown → 3", "burst  the group is present"]))
        self.assertNotIn("disappeared", watch.output())

    def test_the_screen_in_a_rollout_and_while_the_api_server_is_frozen(self):
        cluster = self.start()
        watch = OnTerminal(cluster, "-g", "web")
        self.assertRegex(watch.shows("Nothing wrong")[0], r"^it +live, checked \ds ago +q quits$")
        cluster.kubectl("replace", "-f", "-", stdin=json.dumps(secrets(web="two")[1]))
        cluster.kubectl("annotate", "node", "web-0", f"{APPROVED}=")
        self.assertIn("0 of 3 nodes done, no estimate yet", watch.shows("now: web-0 (Approved)")[1])
        time.sleep(3)
        cluster.kubectl("annotate", "--overwrite", "node", "web-0", f"{APPROVED}-", f"{CHECKSUM}=two")
        self.assertRegex(watch.shows("1 of 3 nodes done")[1], r"\ds each, ends in about \d+s \(\d\d:\d\d UTC\)$")

        cluster.server.child.send_signal(signal.SIGSTOP)
        lines = watch.shows("STALE since")
        cluster.server.child.send_signal(signal.SIGCONT)
        self.assertEqual(lines[1], "the API server gave no answer in 5 seconds")
        self.assertIn("1 of 3 nodes done", lines[2])
        self.assertTrue(len(lines) < 24 and max(map(len, lines)) <= 80, lines)
        self.assertIn("live", watch.shows("a gap of")[0])

        os.write(watch.screen, b"q")
        self.assertEqual((watch.child.wait(10), watch.is_restored()), (0, True))
        watch = OnTerminal(cluster)
        watch.shows("live")
        watch.child.send_signal(signal.SIGINT)
        self.assertEqual((watch.child.wait(10), watch.is_restored()), (-signal.SIGINT, True))

    def test_a_restart_a_hang_up_and_a_full_disk(self):
        cluster = self.start()
        through_kubectl = Follower(cluster, "watch", env={"NODEGROUP_STATUS_KUBECTL": "kubectl"}, launcher=("nohup",))
        without_room = Follower(cluster, "watch", launcher=("sh", "-c", 'exec "$@" >/dev/full', "-"))
        plain = Follower(cluster, "watch")
        without_room.shows("changes are lost until there is room")
        for watch in [through_kubectl, plain]:
            watch.shows("the group is present")
        os.killpg(through_kubectl.child.pid, signal.SIGHUP)

        cluster.server.kill()
        for watch in [through_kubectl, plain]:
            watch.shows("cannot read the cluster since")
        cluster.server.start()
        cluster.await_server()
        cluster.kubectl("cordon", "web-0")
        for watch in [through_kubectl, plain]:
            watch.shows("node web-0: Ready → Ready, cordoned")
            self.assertNotRegex(watch.output(), "nodes: |disappeared")
        self.assertIsNone(without_room.child.poll())
        plain.child.send_signal(signal.SIGHUP)
        self.assertEqual(plain.child.wait(10), -signal.SIGHUP)
