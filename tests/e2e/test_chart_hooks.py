"""The chart's mode `write` in a real API server, with the real operator and a real Prometheus."""

import json
import time
from datetime import datetime, timedelta, timezone

from case import POOLS, QUOTA, Case, failure, kubernetes, node, ready, secrets, staffed, static_group
from chart import CHART, Release, add_kinds
from harness import OWN, ROOT, Operator, run, until
from prometheus import Prometheus


class Hooks(Case):
    def install(self, values=""):
        """Gives the settings of the chart's container."""
        self.release = Release(self.cluster)
        self.release.install("--set", f"mode=write,{values}")
        return self.release.settings()

    def start_as_the_chart(self, env):
        self.operator = Operator(self.cluster, self.cluster.write_kubeconfig("operator", self.release.token()), env)

    def start_prometheus(self):
        rules = self.cluster.get("customprometheusruless", OWN)["spec"]
        return Prometheus(self.cluster, self.operator.port, ["/metrics/hooks", "/metrics"], rules)

    def start_deckhouse(self):
        self.start_cluster()
        add_kinds(self.cluster, "deckhouse.io/v1", "Cluster", "CustomPrometheusRules", "GrafanaDashboardDefinition")
        self.cluster.create(*secrets(worker="one"), *staffed("worker", 2))
        return self.cluster

    def test_it_writes_without_mcm_or_cluster_api_although_events_are_refused(self):
        cluster = self.start_cluster(["nodegroup"])
        add_kinds(cluster, "monitoring.coreos.com/v1", "Namespaced", "PodMonitor", "PrometheusRule")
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
        env = self.install()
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

        of_chart = self.release.permissions()
        self.operator.kill()
        self.release.helm("uninstall", OWN)
        cluster.kubectl("apply", "-k", str(ROOT / "deploy"))
        self.eventually(self.release.permissions, of_chart, 10)

    def test_a_machine_api_that_is_off_does_not_count_as_empty(self):
        cluster = self.start_deckhouse()
        template = ["helm", "template", CHART, "--set", "mode=write"]
        self.assertRegex(run(*template, "--set", "mcm=on", codes=(1,)).stderr, "mcm .* and capi")
        run(*template, "--set", "mcm=on,capi=off")

        cluster.patch("nodegroup", "worker", {"status": {"desired": 2, "instances": 2, "min": 1}})
        cluster.create(static_group("static"))
        self.start_as_the_chart(self.install("mcm=off"))
        self.expect("static", nodes=0)
        self.eventually(self.start_prometheus().firing_names, {"NodeGroupStatusSkipped"})
        self.expect("worker", desired=2, instances=2, nodes=None)
        self.assertIn("NODEGROUP_STATUS_MCM is off", self.operator.log.read_text())

    def test_it_yields_to_a_stock_writer_until_that_has_stopped(self):
        cluster = self.start_deckhouse()
        self.start_as_the_chart(self.install())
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

    def test_it_pages_with_the_cause_and_does_not_look_fresh_without_the_api_server(self):
        cluster = self.start_deckhouse()
        env = self.install()
        versions = cluster.get("crd", "machines.cluster.x-k8s.io")["spec"]["versions"]
        stored = [version["name"] for version in versions if version["storage"]]
        self.assertEqual([env[f"NODEGROUP_STATUS_{key}"] for key in ["MODE", "MCM", "CAPI"]], ["write", "on", *stored])
        self.start_as_the_chart(env)
        service = cluster.get("service", OWN, "-n", OWN)["metadata"]
        self.assertEqual(service["annotations"]["prometheus.deckhouse.io/path"], "/metrics")
        prometheus = self.start_prometheus()
        until("a scrape", lambda: prometheus.ask("query", query="d8_node_group_status_nodes")["result"])
        self.eventually(prometheus.firing_names, set())

        cluster.patch(POOLS, "worker", failure("worker-1", QUOTA))
        cause = "MachineFailure (Quota): Quota exceeded for cores: Requested N, but already used N of N cores."
        self.eventually(prometheus.summaries, {"NodeGroupInError": f"Node group worker has an error. {cause}"})

        cluster.server.kill()
        self.eventually(prometheus.firing_names, {"NodeGroupInError", "NodeGroupStatusBlind"})
