"""The Helm chart in a real API server, with the real operator and a real Prometheus."""

import json
import re
import time
from datetime import datetime, timedelta, timezone

from case import POOLS, QUOTA, Case, failure, kubernetes, node, ready, secrets, staffed, static_group
from harness import OWN, ROOT, Operator, run, small_crd, until
from prometheus import Prometheus

CHART = ROOT / "deploy/chart"
DIFFERS = 'd8_node_group_status_stored_differs{field="nodes",node_group="worker",source="deckhouse"}'


class Chart(Case):
    def install(self, *flags):
        """Gives the environment of the chart's container."""
        run(
            "helm",
            f"--kubeconfig={self.cluster.kubeconfig}",
            "upgrade",
            "--install",
            OWN,
            CHART,
            "-n",
            OWN,
            "--create-namespace",
            *flags,
            env={"HOME": str(self.cluster.home)},
        )
        [container] = self.cluster.get("deployment", OWN, "-n", OWN)["spec"]["template"]["spec"]["containers"]
        return {entry["name"]: entry["value"] for entry in container["env"] if entry["name"].startswith("NODEGROUP_")}

    def start_as_the_chart(self, env):
        token = self.cluster.kubectl("create", "token", OWN, "-n", OWN).strip()
        self.operator = Operator(self.cluster, self.cluster.write_kubeconfig("operator", token), env)

    def serve(self, group, scope, *kinds):
        crds = [small_crd(group, ["v1"], kind, scope) for kind in kinds]
        self.cluster.create(*crds)
        self.cluster.install_crds([])

    def permissions(self):
        account = f"--as=system:serviceaccount:{OWN}:{OWN}"
        namespaces = ["default", "kube-system", "d8-cloud-instance-manager", OWN]
        lists = [self.cluster.kubectl("auth", "can-i", "--list", account, "-n", name) for name in namespaces]
        return [{frozenset(re.split(r"[][\s]+", line)) for line in text.splitlines()} for text in lists]

    def start_prometheus(self):
        return Prometheus(self.cluster, self.operator, self.cluster.get("customprometheusruless", OWN)["spec"])

    def start_deckhouse(self):
        self.start_cluster()
        self.serve("deckhouse.io", "Cluster", "CustomPrometheusRules", "GrafanaDashboardDefinition")
        self.cluster.create(*secrets(worker="one"), *staffed("worker", 2))
        return self.cluster

    def test_it_observes_beside_the_stock_writer_and_pages_with_the_cause(self):
        cluster = self.start_deckhouse()
        cluster.patch(POOLS, "worker", failure("worker-1", QUOTA))
        env = self.install()
        stored = [
            version["name"]
            for version in cluster.get("crd", "machines.cluster.x-k8s.io")["spec"]["versions"]
            if version["storage"]
        ]
        self.assertEqual(
            [env[f"NODEGROUP_STATUS_{key}"] for key in ["MODE", "MCM", "CAPI"]], ["observe", "on", *stored]
        )
        verbs = {
            word for rules in self.permissions() for rule in rules if "selfsubject" not in str(rule) for word in rule
        }
        self.assertEqual(verbs & {"list", "create", "patch", "update", "delete"}, {"list"})

        before = cluster.writes("nodegroups", "events")
        self.start_as_the_chart(env)
        # The stock writer's part: a status with no messages, and for a while a wrong count.
        for count in [2, 3]:
            cluster.patch(
                "nodegroup", "worker", {"status": {"nodes": count, "conditions": [{"type": "Ready", "status": "True"}]}}
            )
            until("the operator", lambda: self.operator.contexts())
            self.eventually(
                lambda: (self.gauge("nodes", "worker", "deckhouse"), self.operator.metrics().get(DIFFERS, 0)),
                (2, count - 2),
            )
        self.assertEqual(cluster.writes("nodegroups", "events") - before, 2)
        self.assertNotIn("machine_deployment_node_group_info", str(self.operator.metrics()))

        prometheus = self.start_prometheus()

        def summaries():
            return [alert["annotations"]["summary"] for alert in prometheus.firing()]

        self.eventually(summaries, ["Node group worker reports an error. Quota."])
        dashboard = json.loads(cluster.get("grafanadashboarddefinitions", OWN)["spec"]["definition"])
        queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        self.assertGreater(len(queries), 10)
        for query in queries:
            self.assertTrue(prometheus.ask("query", query=query.replace("$group", "worker"))["result"], query)

    def test_it_writes_without_mcm_or_cluster_api_although_events_are_refused(self):
        cluster = self.start_cluster(["nodegroup"])
        self.serve("monitoring.coreos.com", "Namespaced", "PodMonitor", "PrometheusRule")
        cluster.create(*secrets(), static_group("a"), static_group("b"), node("b-0", "b"))
        cluster.patch("nodegroup", "a", {"status": {"error": "wrong classReference"}})
        rule = {"apiGroups": ["events.k8s.io"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["events"]}
        api = "admissionregistration.k8s.io/v1"
        policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]}
        cluster.create(
            kubernetes(api, "ValidatingAdmissionPolicy", "no", spec=policy),
            kubernetes(
                api, "ValidatingAdmissionPolicyBinding", "no", spec={"policyName": "no", "validationActions": ["Deny"]}
            ),
        )
        env = self.install("--set", "mode=write")
        self.assertEqual([env[f"NODEGROUP_STATUS_{key}"] for key in ["MCM", "CAPI"]], ["off", "off"])
        endpoints = cluster.get("podmonitors", OWN, "-n", OWN)["spec"]["podMetricsEndpoints"]
        self.assertEqual([it["path"] for it in endpoints], ["/metrics/hooks", "/metrics"])
        self.assertTrue(cluster.get("prometheusrules", OWN, "-n", OWN)["spec"]["groups"])

        self.start_as_the_chart(env)
        for is_ready in [False, True]:
            cluster.patch("node", "b-0", {"status": ready(is_ready)})
            self.expect("b", ready=int(is_ready))
            self.eventually(lambda: self.gauge("ready", "b", "deckhouse"), int(is_ready))
        self.assertEqual(self.events(), [])
        log = self.operator.log.read_text()
        self.assertIn("ValidatingAdmissionPolicy", log)
        self.assertNotIn("Will retry after delay", log)

        of_chart = self.permissions()
        self.operator.kill()
        run("helm", f"--kubeconfig={cluster.kubeconfig}", "uninstall", OWN, "-n", OWN, env={"HOME": str(cluster.home)})
        cluster.kubectl("apply", "-k", str(ROOT / "deploy"))
        self.eventually(self.permissions, of_chart, 10)

    def test_a_machine_api_that_is_off_does_not_count_as_empty(self):
        cluster = self.start_deckhouse()
        template = ["helm", "template", CHART, "--set", "mode=write"]
        self.assertRegex(run(*template, "--set", "mcm=on", codes=(1,)).stderr, "mcm .* and capi")
        run(*template, "--set", "mcm=on,capi=off")

        cluster.patch("nodegroup", "worker", {"status": {"desired": 2, "instances": 2, "min": 1}})
        cluster.create(static_group("static"))
        self.start_as_the_chart(self.install("--set", "mode=write,mcm=off"))
        self.expect("static", nodes=0)
        self.eventually(self.start_prometheus().firing_names, {"NodeGroupStatusSkipped"})
        self.expect("worker", desired=2, instances=2, nodes=None)
        self.assertIn("NODEGROUP_STATUS_MCM is off", self.operator.log.read_text())

    def test_it_yields_to_a_stock_writer_until_that_has_stopped(self):
        cluster = self.start_deckhouse()
        self.start_as_the_chart(self.install("--set", "mode=write"))
        self.expect("worker", nodes=2)
        prometheus = self.start_prometheus()

        def write_as(manager, status):
            patch = ["--subresource=status", "--type=merge", "-p", json.dumps({"status": status})]
            cluster.kubectl("patch", "nodegroup", "worker", f"--field-manager={manager}", *patch)

        def go_hook(minutes_ago):
            stamp = (datetime.now(timezone.utc) - timedelta(minutes=minutes_ago)).strftime("%FT%TZ")
            marks = {"checkSum": "a", "lastTimestamp": stamp}
            write_as("deckhouse-hook", {"nodes": 7, "deckhouse": {"observed": marks, "processed": marks}})

        go_hook(minutes_ago=0)
        self.eventually(prometheus.firing_names, {"NodeGroupStatusTwoWriters"})
        self.expect("worker", nodes=7)

        # Its last write is old now. The hook that observes specs has the same name, and goes on.
        go_hook(minutes_ago=6)
        self.expect("worker", nodes=2)
        write_as("deckhouse-hook", {"deckhouse": {"observed": {"lastTimestamp": "2100-01-01T00:00:00Z"}}})
        cluster.patch("node", "worker-0", {"status": ready(False)})
        self.expect("worker", ready=1)

        time.sleep(3)
        write_as("node-controller", {"ready": 2})
        writes = cluster.writes("nodegroups")
        self.eventually(lambda: any('manager="node-controller"' in it for it in self.operator.metrics()), True)
        self.assertEqual((cluster.writes("nodegroups"), self.status("worker")["ready"]), (writes, 2))

    def test_an_operator_that_has_lost_the_api_server_does_not_look_fresh(self):
        cluster = self.start_deckhouse()
        self.start_as_the_chart(self.install())
        service = cluster.get("service", OWN, "-n", OWN)["metadata"]
        self.assertEqual(service["annotations"]["prometheus.deckhouse.io/path"], "/metrics")
        prometheus = self.start_prometheus()
        until("a scrape", lambda: prometheus.ask("query", query="d8_node_group_status_nodes")["result"])
        self.eventually(prometheus.firing_names, set())

        cluster.server.kill()
        self.eventually(prometheus.firing_names, {"NodeGroupStatusBlind"})
