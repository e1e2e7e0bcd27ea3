"""From `helm install` to an alert, in the lab of real controllers, on a cluster that has no system for its node groups."""

import time

from case import Case
from chart import Release, add_kinds
from exporter import Exporter
from harness import OWN, until
from lab import Lab, budget, deployment
from prometheus import Prometheus


class Alerts(Case):
    def test_a_rollout_is_quiet_a_fault_pages_with_its_cause_and_a_lost_api_server_is_reported(self):
        lab = Lab(self.stack)
        lab.add_nodes("web", "web-0", "web-1", version="v1.33.0")
        lab.add_nodes("db", "db-0")
        lab.add(deployment("shop", 4, "web"), budget("shop", "shop", maxUnavailable=1), deployment("pg", 1, "db"))
        add_kinds(lab, "monitoring.coreos.com/v1", "Namespaced", "PodMonitor", "PrometheusRule")
        lab.kubectl("create", "namespace", OWN)
        lab.kubectl("label", "namespace", OWN, "pod-security.kubernetes.io/enforce=restricted")
        release = Release(lab)
        release.install("--wait")
        lab.await_rollout("shop")

        exporter = Exporter(release)
        paths = [it["path"] for it in lab.get("podmonitors", OWN, "-n", OWN)["spec"]["podMetricsEndpoints"]]
        prometheus = Prometheus(lab, exporter.port, paths, lab.get("prometheusrules", OWN, "-n", OWN)["spec"])
        until("a scrape", lambda: prometheus.ask("query", query="d8_node_group_status_nodes")["result"])
        self.eventually(prometheus.firing_names, set())

        # A managed upgrade adds a node, drains an old one and deletes it.
        time.sleep(2)
        start = time.monotonic()
        for old, new in [("web-0", "web-2"), ("web-1", "web-3")]:
            lab.add_nodes("web", new, version="v1.34.0")
            lab.kubectl("drain", old, "--timeout=90s")
            time.sleep(2)
            lab.kubectl("delete", "node", old)
        time.sleep(2)
        window = f"[{int(time.monotonic() - start)}s]"
        [most] = prometheus.ask("query", query=f'max_over_time(d8_node_group_status_nodes{{node_group="web"}}{window})')["result"]
        self.assertEqual(most["value"][1], "3")
        self.assertEqual(prometheus.ask("query", query=f"ALERTS{window}")["result"], [])

        deadlock = '{"status": {"conditions": [{"type": "KernelDeadlock", "status": "True", "message": "task 4711 hangs"}]}}'
        lab.kubectl("patch", "node", "db-0", "--subresource=status", "-p", deadlock)
        page = "Node group db has an error. NodesUnhealthy: KernelDeadlock: task N hangs."
        self.eventually(prometheus.summaries, {"NodeGroupDegraded": page})
        [alert] = prometheus.firing()
        self.assertEqual(alert["labels"]["severity"], "critical")
        self.assertIn("`nodegroup-status explain --live -g db`", alert["annotations"]["description"])

        maintenance = ["nodegroup-status/maintenance-until=2999-01-01", "nodegroup-status/maintenance-reason=new kernel"]
        lab.kubectl("annotate", "node", "db-0", *maintenance)
        self.eventually(prometheus.firing_names, set())

        # Only Pods and budgets show this fault, and the hooks read neither.
        lab.add(budget("strict", "shop", maxUnavailable=0))
        lab.kubectl("cordon", lab.pods("shop")[0]["spec"]["nodeName"])
        # The cordon may fire an alert of the same name, so each alert is searched for the cause.
        cause = "PodDisruptionBudgets shop and strict both select it"
        self.eventually(lambda: any(cause in it["annotations"]["summary"] for it in prometheus.firing()), True)
        self.eventually(prometheus.firing_names, {"NodeGroupUnwell"})

        lab.server.kill()
        blind = "nodegroup-status cannot read the cluster, so node group alerts may be missing or out of date."
        self.eventually(prometheus.summaries, {"NodeGroupStatusBlind": blind})
        lab.server.start()
        self.eventually(prometheus.firing_names, {"NodeGroupUnwell"})
