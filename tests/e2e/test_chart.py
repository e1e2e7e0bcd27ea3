"""The Helm chart in a real API server, with the real operator and a real Prometheus."""

import json
import re
import urllib.parse
import urllib.request

from case import POOLS, QUOTA, Case, failure, kubernetes, ready, secrets, staffed
from harness import OWN, ROOT, Operator, Process, free_port, run, small_crd, until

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

    def start_prometheus(self, rules):
        home, port = self.cluster.home, free_port()
        for rule in rules["groups"][0]["rules"]:
            del rule["for"]
        (home / "rules.json").write_text(json.dumps(rules))
        target = {
            "job_name": "a",
            "metrics_path": "/metrics/hooks",
            "static_configs": [{"targets": [f"127.0.0.1:{self.operator.port}"]}],
        }
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [target],
        }
        (home / "prometheus.json").write_text(json.dumps(config))
        flags = [
            f"--config.file={home}/prometheus.json",
            f"--storage.tsdb.path={home}/tsdb",
            f"--web.listen-address=127.0.0.1:{port}",
        ]
        Process(self.stack, home / "prometheus.log", ["prometheus", *flags])

        def ask(path, **query):
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            try:
                with opener.open(f"http://127.0.0.1:{port}/api/v1/{path}?{urllib.parse.urlencode(query)}") as reply:
                    return json.load(reply)["data"]
            except OSError:
                return {"alerts": [], "result": []}

        return ask

    def test_it_observes_beside_the_stock_writer_and_pages_with_the_cause(self):
        cluster = self.start_cluster()
        self.serve("deckhouse.io", "Cluster", "CustomPrometheusRules", "GrafanaDashboardDefinition")
        cluster.create(*secrets(worker="one"), *staffed("worker", 2))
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

        ask = self.start_prometheus(cluster.get("customprometheusruless", OWN)["spec"])

        def summaries():
            return [alert["annotations"]["summary"] for alert in ask("alerts")["alerts"] if alert["state"] == "firing"]

        self.eventually(summaries, ["Node group worker reports an error. Quota."])
        dashboard = json.loads(cluster.get("grafanadashboarddefinitions", OWN)["spec"]["definition"])
        queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        self.assertGreater(len(queries), 10)
        for query in queries:
            self.assertTrue(ask("query", query=query.replace("$group", "worker"))["result"], query)

    def test_it_writes_without_mcm_or_cluster_api_although_events_are_refused(self):
        cluster = self.start_cluster(["nodegroup"])
        self.serve("monitoring.coreos.com", "Namespaced", "PodMonitor", "PrometheusRule")
        cluster.create(
            *secrets(), *(item for name in ["a", "b"] for item in staffed(name, 1) if "Machine" not in item["kind"])
        )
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
        self.assertEqual(
            cluster.get("podmonitors", OWN, "-n", OWN)["spec"]["podMetricsEndpoints"][0]["port"], "http-metrics"
        )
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
