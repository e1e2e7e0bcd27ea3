"""Magnum and kOps with the real `openstack` client: collect, the hooks, and plans' scripts."""

import json

from case import PASSWORD, Case, kubernetes, ready
from harness import BINARY, OWN, run
from replay import RECORDINGS, OpenStack, recording

WORKERS = "default-worker-22222222"


def server_nodes(servers):
    return [
        kubernetes("v1", "Node", f"node-{it[:8]}", spec={"providerID": f"openstack:///{it}"}, status=ready())
        for it in servers
    ]


def kops_spec(**sizes):
    api, labels = "kops.k8s.io/v1alpha2", {"labels": {"kops.k8s.io/cluster": "demo.k8s.local"}, "generation": 1}
    groups = [
        kubernetes(api, "InstanceGroup", name, labels, spec={"role": "Node", "minSize": it[0], "maxSize": it[1]})
        for name, it in sizes.items()
    ]
    return json.dumps([kubernetes(api, "Cluster", "demo.k8s.local", spec={"secret": PASSWORD}), *groups])


class Hooks(Case):
    def collect(self, cloud, *arguments):
        collected = run(BINARY, "collect", *arguments, "--", "--kubeconfig", self.cluster.kubeconfig, env=cloud.env)
        self.assert_no_credential(collected.stdout + collected.stderr)
        return collected.stdout

    def test_magnum(self):
        cluster, cloud = self.start_cluster([]), OpenStack(self.stack)
        refs_map = recording("02-complete/rest.stack-show.kube_minions")["stack"]["outputs"][0]["output_value"]
        cluster.create(*server_nodes(refs_map.values()))
        settings = {"NODEGROUP_STATUS_MAGNUM_CLUSTER": "lab", "NODEGROUP_STATUS_SCHEDULE": "*/15 * * * * *"}
        operator = self.start_operator("deploy/magnum", NODEGROUP_STATUS_SOURCES="magnum", **settings, **cloud.env)
        name = f"magnum-{WORKERS}"
        self.expect(
            name, self.stored_status, nodes=3, ready=3, instances=3, desired=3, min=1, max=8, Ready=True, Scaling=False
        )

        cloud.state = "03-failed-by-quota"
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


class Scripts(Case):
    def carry_out(self, cloud, *arguments, stdin="", codes=(0,)):
        script = run(BINARY, "plan", *arguments, "-o", "shell", stdin=stdin).stdout
        run("shellcheck", "-", stdin=script)
        return run("sh", stdin=script, env=cloud.env, codes=codes)

    def test_magnums_requests_are_the_recorded_ones(self):
        for before, change, after in [
            ("02-complete", ["--size", "4"], "03-failed-by-quota"),
            (
                "03-failed-by-quota",
                ["--delete", "fake:///22222222-bbbb-4000-8000-000000000002/3"],
                "04-failed-removed-by-index",
            ),
            ("04-failed-removed-by-index", ["--by", "2"], "05-scaling-up"),
            ("07-complete-with-gap", ["--delete", "076A351A-2D5B-4192-A9AF-B9A89383E7F4"], "09-deleting-one"),
        ]:
            with self.subTest(after):
                cloud = OpenStack(self.stack, before)
                self.carry_out(cloud, *(RECORDINGS / before).glob("rest.*"), *change)
                self.assertEqual(cloud.changes, [it["request"] for it in recording(f"{after}/requests-before")])

    def test_a_magnum_script_stops_if_the_group_was_resized_meanwhile(self):
        cloud = OpenStack(self.stack, "03-failed-by-quota")
        done = self.carry_out(cloud, *(RECORDINGS / "02-complete").glob("rest.*"), "--size", "5", codes=(1,))
        self.assertIn("has a node_count of 4, not 3", done.stderr)
        self.assertEqual(cloud.changes, [])

    def test_kops_creates_a_server_group_in_the_spelling_of_the_microversion(self):
        for version, policy in [("2.47", {"policies": ["anti-affinity"]}), ("2.64", {"policy": "anti-affinity"})]:
            cloud = OpenStack(self.stack)
            inputs = [
                RECORDINGS / f"nova-kops/rest.{name}.json"
                for name in [f"server-groups.{version}", "servers-detail.2.47"]
            ]
            done = self.carry_out(cloud, "-", *inputs, stdin=kops_spec(extra=(1, 1)))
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

    def test_kops_deletes_the_highest_servers_and_stops_at_an_error(self):
        cloud = OpenStack(self.stack)
        inputs = [RECORDINGS / f"nova-kops/rest.{name}.2.47.json" for name in ["server-groups", "servers-detail"]]
        cloud.failing = "nova"
        self.carry_out(cloud, "-", *inputs, stdin=kops_spec(nodes=(2, 2)), codes=(1,))
        cloud.failing = None
        for _ in ["deletes them", "finds them gone"]:
            self.carry_out(cloud, "-", *inputs, stdin=kops_spec(nodes=(2, 2)))
            highest = ["7cdd079f-52d2-4fe6-948d-d1535685f577", "6047baea-fc39-4138-ab70-5a1a9bde2467"]
            self.assertEqual(
                [(it["method"], it["path"]) for it in cloud.changes], [("DELETE", f"/servers/{it}") for it in highest]
            )
