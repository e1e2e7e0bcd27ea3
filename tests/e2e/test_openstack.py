"""Magnum and kOps with the real `openstack` client: collect, the hooks, and plans' scripts."""

import json

from case import PASSWORD, Case, kubernetes, pod, ready
from harness import BINARY, OWN, run
from replay import RECORDINGS, OpenStack, recording

WORKERS = "default-worker-22222222"


def server_nodes(servers):
    return [
        kubernetes("v1", "Node", f"node-{it[:8]}", spec={"providerID": f"openstack:///{it}"}, status=ready())
        for it in servers
    ]


def minion_stack(cloud, index):
    rows = recording(f"{cloud.state}/rest.resource-list.nested-depth-2")["resources"]
    return next(it["physical_resource_id"] for it in rows if it["resource_name"] == index)


def without_minions(*indices):
    def tamper(answer):
        if "resources" not in answer:
            return answer
        return {"resources": [it for it in answer["resources"] if it["resource_name"] not in indices]}

    return tamper


def kops_spec(**sizes):
    api, labels = "kops.k8s.io/v1alpha2", {"labels": {"kops.k8s.io/cluster": "demo.k8s.local"}, "generation": 1}
    groups = [
        kubernetes(api, "InstanceGroup", name, labels, spec={"role": "Node", "minSize": it[0], "maxSize": it[1]})
        for name, it in sizes.items()
    ]
    return json.dumps([kubernetes(api, "Cluster", "demo.k8s.local", spec={"secret": PASSWORD}), *groups])


class OpenStackCase(Case):
    # Debian's, which is the oldest, unless a subclass says otherwise.
    openstack = None

    def env(self, cloud):
        kubeconfig = {"KUBECONFIG": self.cluster.kubeconfig} if hasattr(self, "cluster") else {}
        return cloud.env | kubeconfig | {"PATH": self.path_with(openstack=self.openstack)}

    def cloud_config(self, cloud, login):
        path = self.cluster.home / "cloud-config"
        path.write_text(f"[Global]\nauth-url={cloud.url}/keystone/v3\n{login}\nregion=north\n[BlockStorage]\nbs-version=v2\n")
        return str(path)

    def collect(self, cloud, *arguments):
        collected = run(BINARY, "collect", *arguments, env=self.env(cloud))
        self.assert_no_credential(collected.stdout + collected.stderr)
        return collected.stdout


class Hooks(OpenStackCase):
    def test_magnum(self):
        cluster, cloud = self.start_cluster([]), OpenStack(self.stack)
        refs_map = recording("magnum-complete/rest.stack-show.kube_minions")["stack"]["outputs"][0]["output_value"]
        cluster.create(*server_nodes(refs_map.values()))
        settings = {"NODEGROUP_STATUS_MAGNUM_CLUSTER": "lab", "NODEGROUP_STATUS_SCHEDULE": "*/15 * * * * *"}
        settings["NODEGROUP_STATUS_CLOUD_CONFIG"] = self.cloud_config(cloud, f"user-id=u\npassword={PASSWORD}\ntrust-id=t")
        operator = self.start_operator("deploy/magnum", NODEGROUP_STATUS_SOURCES="magnum", **settings)
        name = f"magnum-{WORKERS}"
        self.expect(
            name, self.stored_status, nodes=3, ready=3, instances=3, desired=3, min=1, max=8, Ready=True, Scaling=False
        )

        cloud.state = "magnum-failed-by-quota"
        self.expect(name, self.stored_status, nodes=3, instances=4, desired=4, Error=True)
        self.eventually(lambda: len(self.events(OWN)), 1)
        self.assertRegex(
            cluster.kubectl("describe", "configmap", "-n", OWN, f"nodegroup-status-{name}"),
            "MachineFailed .*Quota exceeded",
        )
        self.assertEqual(
            run(BINARY, "-o", "jsonpath=.patches", stdin=self.collect(cloud, "--magnum-cluster", "lab")).stdout, "[]\n"
        )

        writes = cluster.writes("configmaps")
        for service in ["heat", "magnum"]:
            cloud.failing = service
            operator.await_runs(2)
            self.eventually(lambda: self.gauge("skipped", WORKERS, "magnum"), 1)
        cloud.failing = None
        self.eventually(lambda: self.gauge("skipped", WORKERS, "magnum"), 0)
        self.assertEqual(cluster.writes("configmaps"), writes)
        self.assert_no_credential(operator.log.read_text() + json.dumps(cluster.get("configmaps,events", "-n", OWN)))

    def test_kops(self):
        cluster, cloud = self.start_cluster([]), OpenStack(self.stack)
        servers = recording("nova-kops/rest.servers-detail.2.47")["servers"]
        cluster.create(*server_nodes(it["id"] for it in servers if it["status"] != "ERROR"))
        spec = cluster.home / "kops.json"
        spec.write_text(kops_spec(nodes=(4, 4), **{"nodes-big": (1, 1)}))
        settings = {
            "NODEGROUP_STATUS_KOPS_CLUSTER": "demo.k8s.local",
            "NODEGROUP_STATUS_KOPS_SPEC": str(spec),
            "NODEGROUP_STATUS_SCHEDULE": "*/10 * * * * *",
        }
        operator = self.start_operator("deploy/kops", NODEGROUP_STATUS_SOURCES="kops", **settings, **cloud.env)
        self.expect(
            "kops-nodes", self.stored_status, nodes=3, upToDate=2, instances=4, desired=4, Ready=False, Error=True
        )
        self.expect("kops-nodes-big", self.stored_status, nodes=1, Ready=True, Error=False)
        snapshot = self.collect(cloud, "--kops-cluster", "demo.k8s.local", "--kops-spec", str(spec))
        self.assertEqual(
            run(BINARY, "explain", "-o", "jsonpath=.groups[*].failures[*].class", stdin=snapshot).stdout, "Capacity\n"
        )

        cloud.failing = "nova"
        self.eventually(lambda: self.gauge("skipped", "nodes", "kops"), 1)
        self.expect("kops-nodes", self.stored_status, instances=4)

        cloud.failing = None
        spec.write_text(kops_spec(nodes=(4, 4)))
        self.eventually(lambda: self.stored_status("kops-nodes-big"), {})
        self.assert_no_credential(operator.log.read_text())


class Scripts(OpenStackCase):
    def carry_out(self, cloud, *arguments, stdin="", codes=(0,), **env):
        script = run(BINARY, "plan", *arguments, "-o", "shell", stdin=stdin).stdout
        run("shellcheck", "-", stdin=script)
        return run("sh", stdin=script, env=self.env(cloud) | {"WAIT_SECONDS": "20"} | env, codes=codes)

    def test_magnum_on_cluster_api_asks_heat_nothing_and_removes_only_the_named_node(self):
        cluster, cloud = self.start_cluster([]), OpenStack(self.stack)
        cloud.magnum_fields, cloud.failing = {"stack_id": "kube-x7k2p"}, "heat"
        servers = [f"{digit * 8}-0000-4000-8000-000000000000" for digit in "abc"]
        nodes = server_nodes(servers)
        for node in nodes:
            node["metadata"]["labels"] = {"node.cluster.x-k8s.io/nodegroup": "default-worker"}
        cluster.create(*nodes)
        snapshot = self.collect(cloud, "--magnum-cluster", "lab")
        status = json.loads(run(BINARY, "explain", "-o", "jsonpath=.groups[0].status", stdin=snapshot).stdout)
        self.assertEqual([status[key] for key in ["desired", "nodes", "instances"]], [3, 3, None])

        cloud.on_resize = lambda: cluster.kubectl("delete", "node", "node-aaaaaaaa")
        self.carry_out(cloud, "--delete", "node-aaaaaaaa", stdin=snapshot)
        self.assertIn(json.dumps({"nodes_to_remove": servers[:1]})[1:-1], json.dumps(cloud.changes))
        stopped = self.carry_out(cloud, "--delete", "node-bbbbbbbb", stdin=snapshot, codes=(1,))
        self.assertIn("node-aaaaaaaa has left it", stopped.stderr)
        self.assertEqual(len(cloud.changes), 1)

    def assert_stops(self, cloud, reason, *arguments, stdin="", **env):
        self.assertIn(reason, self.carry_out(cloud, *arguments, stdin=stdin, codes=(1,), **env).stderr)
        self.assertEqual(cloud.changes, [])

    def test_magnums_requests_are_the_recorded_ones(self):
        for before, change, after in [
            ("magnum-complete", ["--size", "4"], "magnum-failed-by-quota"),
            (
                "magnum-failed-by-quota",
                ["--delete", "fake:///22222222-bbbb-4000-8000-000000000002/3"],
                "magnum-failed-removed-by-index",
            ),
            ("magnum-failed-removed-by-index", ["--by", "2"], "magnum-scaling-up"),
            ("magnum-complete-with-gap", ["--delete", "076A351A-2D5B-4192-A9AF-B9A89383E7F4"], "magnum-deleting-one"),
        ]:
            with self.subTest(after):
                cloud = OpenStack(self.stack, before)
                cloud.after_resize = after
                # That recording ends while Heat is still deleting.
                is_stuck = after == "magnum-deleting-one"
                done = self.carry_out(
                    cloud, *(RECORDINGS / before).glob("rest.*"), *change, codes=(int(is_stuck),), SKIP_DRAIN="1", WAIT_SECONDS="1"
                )
                self.assertEqual("was accepted, but has not finished" in done.stderr, is_stuck)
                self.assertEqual(cloud.changes, [it["request"] for it in recording(f"{after}/requests-before")])

    def test_a_magnum_script_stops_if_the_group_was_resized_meanwhile(self):
        cloud = OpenStack(self.stack, "magnum-failed-by-quota")
        done = self.carry_out(cloud, *(RECORDINGS / "magnum-complete").glob("rest.*"), "--size", "5", codes=(1,))
        self.assertIn("has a node_count of 4, not 3", done.stderr)
        self.assertEqual(cloud.changes, [])

    def test_kops_creates_a_server_group_in_the_spelling_of_the_microversion(self):
        for version, policy in [("2.47", {"policies": ["anti-affinity"]}), ("2.64", {"policy": "anti-affinity"})]:
            cloud = OpenStack(self.stack)
            inputs = [
                RECORDINGS / f"nova-kops/rest.{name}.json"
                for name in [f"server-groups.{version}", "servers-detail.2.47"]
            ]
            done = self.carry_out(cloud, "-", *inputs, stdin=kops_spec(extra=(1, 1)), codes=(3,))
            body = {"server_group": {"name": "demo.k8s.local-extra"} | policy}
            self.assertEqual(
                cloud.changes,
                [
                    {
                        "method": "POST",
                        "path": "/os-server-groups",
                        "OpenStack-API-Version": f"compute {version}",
                        "body": body,
                    }
                ],
            )
            self.assertIn("LEFT TO DO: Create server extra-1-demo-k8s-local", done.stderr)

    def test_a_magnum_script_stops_at_other_members_or_another_project(self):
        cloud = OpenStack(self.stack, "magnum-complete-with-gap")
        server = "076a351a-2d5b-4192-a9af-b9a89383e7f4"
        arguments = [*(RECORDINGS / cloud.state).glob("rest.*"), "--delete", server]
        replacing = lambda old, new: lambda answer: json.loads(json.dumps(answer).replace(old, new))

        cloud.tamper = replacing('"resource_name": "1"', '"resource_name": "7"')
        self.assert_stops(cloud, "minion 1 is no longer in the group", *arguments, SKIP_DRAIN="1")
        cloud.tamper = replacing(minion_stack(cloud, "2"), "another-stack")
        self.assert_stops(cloud, "minion-2 has been replaced", *arguments)
        cloud.tamper = lambda answer: answer
        self.assert_stops(cloud, "cannot drain them", *arguments)
        cloud.tamper = replacing(server, "arn:openstack:heat::unresolved")
        self.assert_stops(cloud, "does not map minion 1 to server", *arguments, SKIP_DRAIN="1")
        cloud.is_other_project = True
        self.assert_stops(cloud, "may be another project", *arguments)

    def test_a_minion_that_joins_meanwhile_is_not_removed(self):
        cluster, cloud = self.start_cluster([]), OpenStack(self.stack, "magnum-creating")
        refs_map = recording("magnum-creating/rest.stack-show.kube_minions")["stack"]["outputs"][0]["output_value"]
        first, second = server_nodes([refs_map["0"], refs_map["1"]])
        cluster.create(first)
        inputs = [RECORDINGS / f"magnum-creating/rest.{name}.json" for name in ["nodegroup-show", "resource-list.nested-depth-2"]]
        arguments = ["-", *inputs, RECORDINGS / "magnum-complete/rest.cluster-show.json", "--size", "1"]
        nodes = json.dumps(cluster.get("nodes"))

        cluster.create(second)
        self.assert_stops(cloud, "minion 1 has a Node now", *arguments, stdin=nodes)
        cluster.kubectl("delete", "node", second["metadata"]["name"])
        cloud.on_resize = lambda: setattr(cloud, "tamper", without_minions("1", "2"))
        self.carry_out(cloud, *arguments, stdin=nodes)
        self.assertEqual([it["body"]["node_count"] for it in cloud.changes], [1])

    def start_magnum(self):
        cluster, cloud = self.start_cluster([]), OpenStack(self.stack)
        refs_map = recording("magnum-complete/rest.stack-show.kube_minions")["stack"]["outputs"][0]["output_value"]
        cluster.create(*server_nodes(refs_map.values()))
        return cloud, [f"node-{refs_map[index][:8]}" for index in "012"]

    def test_magnum_drains_a_ready_node_and_does_not_wait_for_a_dead_one(self):
        cloud, (first, alive, dead) = self.start_magnum()
        self.run_pods(pod("evicted", alive), pod("stuck", dead, terminationGracePeriodSeconds=600))
        self.cluster.patch("node", dead, {"status": ready(False)})
        snapshot, pods_at_resize = self.collect(cloud, "--magnum-cluster", "lab"), []
        cloud.on_resize = lambda: (
            pods_at_resize.extend(self.names("pods")),
            setattr(cloud, "tamper", without_minions("1", "2")),
        )
        self.carry_out(cloud, "--delete", alive, "--delete", dead, stdin=snapshot)
        self.assertEqual((pods_at_resize, self.names("nodes")), (["stuck"], [first]))

    def test_a_dead_node_that_comes_back_during_another_drain_stops_the_script(self):
        cloud, (_, alive, dead) = self.start_magnum()
        self.cluster.kubectl("cordon", dead)
        self.cluster.patch("node", dead, {"status": ready(False)})
        snapshot = self.collect(cloud, "--magnum-cluster", "lab")
        script = run(BINARY, "plan", "--delete", dead, "--delete", alive, "-o", "shell", stdin=snapshot).stdout
        revive = f"patch node {dead} --subresource=status -p '{json.dumps({'status': ready()})}'"
        kubectl = f'kubectl() {{ [ "$1" != drain ] || command kubectl {revive}; command kubectl "$@"; }}\n'
        self.assertIn(f"{dead} has become Ready again", run("sh", stdin=kubectl + script, env=self.env(cloud), codes=(1,)).stderr)
        self.assertEqual(cloud.changes, [])

    def test_a_magnum_script_stops_if_heat_would_replace_something(self):
        cloud, _ = self.start_magnum()
        snapshot = self.collect(cloud, "--magnum-cluster", "lab")

        def mark_unhealthy(answer):
            for row in answer.get("resources", []):
                if row["resource_name"] == "kube_minion_eth0":
                    row["resource_status"] = "CHECK_FAILED"
            return answer

        cloud.tamper = mark_unhealthy
        self.assert_stops(cloud, "mark unhealthy --reset lab-abcdefghijkl-kube_minions-", "--by", "1", stdin=snapshot)
        refused = run(BINARY, "plan", "--by", "1", stdin=self.collect(cloud, "--magnum-cluster", "lab"), codes=(1,))
        self.assertIn("resource kube_minion_eth0 of stack", refused.stderr)

    def test_collect_and_a_script_log_in_with_a_cloud_config(self):
        cloud, _ = self.start_magnum()
        # The user's own login must not be used, nor mixed with the file's.
        cloud.env |= {"OS_USER_ID": "other", "OS_PASSWORD": "other", "OS_CLOUD": "other"}
        secret = f"{PASSWORD} #;'$x"
        for login, identity, scope in [
            (
                f'user-id=trustee\npassword="{secret}"\ntrust-id=trust\ntenant-id=project',
                {"methods": ["password"], "password": {"user": {"id": "trustee", "password": secret}}},
                {"OS-TRUST:trust": {"id": "trust"}},
            ),
            (
                f'application-credential-id=app\napplication-credential-secret="{secret}"',
                {"methods": ["application_credential"], "application_credential": {"id": "app", "secret": secret}},
                None,
            ),
        ]:
            cloud.logins.clear()
            cloud.changes.clear()
            flag = f"--cloud-config={self.cloud_config(cloud, login)}"
            snapshot = self.collect(cloud, "--magnum-cluster", "lab", flag)
            self.assert_no_credential(run(BINARY, "plan", "--by", "1", flag, "-o", "shell", stdin=snapshot).stdout)
            self.carry_out(cloud, "--by", "1", flag, stdin=snapshot)
            self.assertEqual([it["body"]["node_count"] for it in cloud.changes], [4])
            self.assertEqual([(it["identity"], it.get("scope")) for it in cloud.logins], [(identity, scope)] * len(cloud.logins))

    def test_collect_takes_the_flat_lists_while_a_deletion_is_stuck(self):
        self.start_cluster([])
        snapshot = self.collect(OpenStack(self.stack, "magnum-deleting-one"), "--magnum-cluster", "lab")
        shown = run(BINARY, "explain", "-o", 'jsonpath=$..instances[?@.state=="Deleting"].name', stdin=snapshot)
        self.assertEqual(shown.stdout, "minion-1\n")

    def test_kops_deletes_the_highest_servers_while_the_others_work(self):
        cluster, cloud = self.start_cluster([]), OpenStack(self.stack)
        servers = recording("nova-kops/rest.servers-detail.2.47")["servers"]
        cluster.create(*server_nodes(it["id"] for it in servers if it["status"] != "ERROR"))
        ids = {it["metadata"].get("KopsName"): it["id"] for it in servers}
        first, third, fourth = (ids[f"nodes-{index}-demo-k8s-local"] for index in [1, 3, 4])
        spec = cluster.home / "kops.json"
        spec.write_text(kops_spec(nodes=(2, 2)))
        cloud.page_size, cloud.statuses = 3, {third: "ACTIVE"}
        snapshot = self.collect(cloud, "--kops-cluster", "demo.k8s.local", "--kops-spec", str(spec))

        self.assertIn("nothing is removed unless you add --prune", self.carry_out(cloud, stdin=snapshot).stderr)
        for cloud.failing in ["nova", "keystone"]:
            self.assert_stops(cloud, "openstack cannot list the servers", "--prune", stdin=snapshot)
        cloud.failing, cloud.is_other_project = None, True
        self.assert_stops(cloud, "may be another project", "--prune", stdin=snapshot)

        # The fourth server is in ERROR, so only the third is at stake.
        cloud.is_other_project, cloud.statuses[first] = False, "SHUTOFF"
        self.assertIn("1 working machines", self.carry_out(cloud, "--prune", stdin=snapshot, codes=(1,)).stderr)
        del cloud.statuses[first]
        self.assertIn("has left it", self.carry_out(cloud, "--prune", stdin=snapshot, codes=(1,)).stderr)
        snapshot = self.collect(cloud, "--kops-cluster", "demo.k8s.local", "--kops-spec", str(spec))
        cluster.kubectl("cordon", f"node-{first[:8]}")
        self.assertIn("1 working machines", self.carry_out(cloud, "--prune", stdin=snapshot, codes=(1,)).stderr)
        self.assertEqual(cloud.deleted, {fourth})

        cluster.kubectl("uncordon", f"node-{first[:8]}")
        self.run_pods(pod("evicted", f"node-{third[:8]}"))
        self.carry_out(cloud, "--prune", stdin=snapshot)
        self.assertEqual([it["path"] for it in cloud.changes], [f"/servers/{fourth}", f"/servers/{third}"])
        self.assertEqual(self.names("pods"), [])
        self.assertNotIn(f"node-{third[:8]}", self.names("nodes"))


class ScriptsWithTheNewestClient(Scripts):
    openstack = "newest"
