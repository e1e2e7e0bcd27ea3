"""The chart in a real API server, with `serve` in its container and a real Prometheus."""

import json
import tarfile
import tempfile
from pathlib import Path

from case import POOLS, QUOTA, Case, failure, node, secrets, staffed, static_group
from chart import ACCOUNT, Release, add_kinds
from exporter import USER, Exporter
from harness import CRDS, OWN, ROOT, run, until
from prometheus import Prometheus

WORKER = '{node_group="worker",source="deckhouse"}'
WRITING_VERBS = {"create", "patch", "update", "delete", "deletecollection"}
ZONE_SECRET = "d8-node-manager-cloud-provider"


class Chart(Case):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start_audited_cluster(self, crds):
        rules = [{"level": "Metadata", "users": [ACCOUNT]}]
        policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}
        (self.folder / "policy").write_text(json.dumps(policy))
        flags = [f"--audit-policy-file={self.folder}/policy", f"--audit-log-path={self.folder}/audit"]
        return Release(self.start_cluster(crds, *flags))

    def assert_only_permitted_reads(self):
        requests = [json.loads(line) for line in (self.folder / "audit").read_text().splitlines()]
        self.assertEqual({it["verb"] for it in requests}, {"get", "list", "watch"})
        self.assertEqual([it["requestURI"] for it in requests if it.get("responseStatus", {}).get("code") == 403], [])

    def values(self, **values):
        (self.folder / "values.json").write_text(json.dumps(values))
        return f"--values={self.folder}/values.json"

    def test_on_deckhouse_it_only_reads_and_pages_with_the_cause_until_that_is_accepted(self):
        release = self.start_audited_cluster(CRDS)
        cluster = release.cluster
        add_kinds(cluster, "deckhouse.io/v1", "Cluster", "CustomPrometheusRules", "GrafanaDashboardDefinition")
        cluster.create(*secrets(worker="one"), *staffed("worker", 2), *staffed("gpu", 1))
        cluster.patch(POOLS, "worker", failure("worker-1", QUOTA))
        cluster.patch(POOLS, "gpu", failure("gpu-0", "No valid host was found."))
        gpu = {"cluster": "prod", "group": "gpu", "code": "MachineFailure", "until": "2999-01-05", "reason": "known"}
        release.install(self.values(accept=[gpu], clusterName="prod"))
        self.assertEqual(release.words_of_permissions() & WRITING_VERBS, set())

        exporter = Exporter(release)
        self.assertIn(f"Uid:\t{USER}\t", self.status_of(exporter))
        rules = cluster.get("customprometheusruless", OWN)["spec"]
        prometheus = Prometheus(cluster, exporter.port, ["/metrics"], rules)
        cause = "MachineFailure (Quota): Quota exceeded for cores: Requested N, but already used N of N cores."
        self.eventually(prometheus.summaries, {"NodeGroupInError": f"Node group worker has an error. {cause}"})
        self.assertEqual(len(prometheus.firing()), 1)

        dashboard = json.loads(cluster.get("grafanadashboarddefinitions", OWN)["spec"]["definition"])
        queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        self.assertGreater(len(queries), 10)
        for query in queries:
            # No kind is stale, so that panel's query must match the opposite.
            query = query.replace("$group", "worker").replace("stale) == 1", "stale) == 0")
            self.assertTrue(prometheus.ask("query", query=query)["result"], query)

        pod = release.pod()
        release.install(self.values(accept=[gpu, gpu | {"group": "worker"}], clusterName="prod"))
        self.assertEqual(release.pod(), pod)
        exporter.update_volumes()
        self.eventually(prometheus.firing_names, set())
        self.assert_no_credential(exporter.get("/metrics")[1] + exporter.log.read_text())
        self.assertEqual(exporter.terminate(), 0)
        self.assert_only_permitted_reads()

    def status_of(self, exporter):
        """Gives the process's status as its own user namespace shows it, where the tests need one to change the user."""
        folder = Path(f"/proc/{exporter.process_id()}")
        inner, outer, _ = (folder / "uid_map").read_text().split()
        return (folder / "status").read_text().replace(f"Uid:\t{outer}\t", f"Uid:\t{inner}\t")

    def test_on_a_cluster_without_crds_it_refuses_what_cannot_work_and_notices_a_later_crd(self):
        release = self.start_audited_cluster([])
        cluster = release.cluster
        for values, reason in [
            ("mode=write,mcm=off,capi=off", "lacks the NodeGroup CRD"),
            ("mode=write,sources=karpenter", "use mode=observe"),
            ("monitoring=prometheus-operator", "PodMonitor"),
            ("image.tag=0.1.0", "does not have"),
            ("mode=write,sources=kops,image.tag=0.2.0-exporter", "runs shell-operator"),
            ("accept[0].group=a,accept[0].until=2999-01-01,accept[0].reason=r,accept[0].code=Notready", "Entry 1"),
            ("accept[0].group=a,accept[0].reason=r", "until"),
        ]:
            self.assertIn(reason, release.refusal(values))
        self.assertNotIn(OWN, self.names("namespaces") + self.names("clusterroles"))

        cluster.create(*secrets(), node("worker-0", "worker"))
        release.install("--set", "zoneSecret=false")
        self.assertNotIn(ZONE_SECRET, release.words_of_permissions())
        exporter = Exporter(release)
        self.assertEqual(exporter.metrics()['d8_node_group_status_ready{node_group="worker",source="label"}'], 1)

        cluster.install_crds(["nodegroup", "mcm"])
        cluster.create(*staffed("worker", 1)[:-1], static_group("static"))
        until("the NodeGroup's machine", lambda: exporter.metrics().get(f"d8_node_group_status_instances{WORKER}"))
        metrics = exporter.metrics()
        self.assertEqual([metrics.get(f"d8_node_group_status_{it}{WORKER}") for it in ["ready", "min"]], [1, None])
        self.assertEqual([it for it in metrics if "InputIncomplete" in it or "stale" in it and metrics[it]], [])
        self.assert_only_permitted_reads()
        self.assertNotIn(ZONE_SECRET, (self.folder / "audit").read_text())

        release.install("--set", "mode=write,sources={magnum,vsphere}")
        self.assertEqual(release.container()["image"].rsplit("-", 1)[1], "openstack")
        self.assertEqual(release.settings()["NODEGROUP_STATUS_MANAGED_NODES"], "off")
        self.assertEqual(release.words_of_permissions() & {"secrets", "pods", "update"}, {"update"})

    def test_the_released_chart_and_manifests_upgrade_with_their_values(self):
        cluster = self.start_cluster()
        release = Release(cluster)
        add_kinds(cluster, "deckhouse.io/v1", "Cluster", "CustomPrometheusRules", "GrafanaDashboardDefinition")
        cluster.create(*secrets(worker="one"), *staffed("worker", 2))
        with tarfile.open(ROOT / "testdata/released/deploy-0.1.0.tar.gz") as archive:
            archive.extractall(self.folder)
        old = self.folder / "deploy"
        values = "image.repository=example.com/own,image.pullSecrets={pull},mcm=on,nodeSelector.a=b,monitoringLabels.c=d"
        release.install("--set", values, chart=old / "chart")

        kinds = ["ClusterObservabilityMetricsRulesGroup", "ClusterObservabilityDashboard"]
        add_kinds(cluster, "observability.deckhouse.io/v1alpha1", "Cluster", *kinds)
        release.install("--reuse-values")
        pod = release.pod()
        self.assertEqual((pod["imagePullSecrets"], pod["nodeSelector"]), ([{"name": "pull"}], {"a": "b"}))
        self.assertRegex(release.container()["image"], r"^example.com/own:[\d.]+$")
        self.assertEqual(Exporter(release).metrics()[f"d8_node_group_status_desired{WORKER}"], 2)
        rules = cluster.get("clusterobservabilitymetricsrulesgroups", OWN)
        self.assertEqual((rules["metadata"]["labels"]["c"], list(rules["spec"])), ("d", ["rules"]))
        self.assertEqual([self.names(it) for it in ["customprometheusruless", f"{kinds[1].lower()}s"]], [[], [OWN]])

        for flags, mode in [
            (["--reuse-values", "--set", "mode=write"], "write"),
            ([f"--values={old}/chart/values.yaml"], None),
        ]:
            release.install(*flags)
            self.assertEqual(release.settings().get("NODEGROUP_STATUS_MODE"), mode)
            self.assertEqual("patch" in release.words_of_permissions(), mode == "write")

        release.helm("uninstall", OWN)
        cluster.kubectl("apply", "-k", str(old))
        for kustomization, name in [("deploy", "shell-operator"), ("deploy/observe", "exporter")]:
            cluster.deploy(kustomization)
            self.assertEqual(release.container()["name"], name)

    def test_the_generated_files_are_current(self):
        run("cp", "-R", ROOT / "deploy", self.folder)
        run(ROOT / "packaging/manifests.sh", ROOT / "target/debug/nodegroup-status", self.folder / "deploy")
        difference = run("diff", "-ru", ROOT / "deploy", self.folder / "deploy", codes=(0, 1)).stdout
        self.assertEqual(difference, "", "run `make manifests`")

    def test_the_manifests_suit_gke_openshift_and_a_group_label(self):
        def template(*flags):
            return run("helm", "template", ROOT / "deploy/chart", *flags).stdout

        self.assertNotIn("ResourceQuota", template())
        self.assertIn("ResourceQuota", template("--api-versions=networking.gke.io/v1"))
        self.assertIn("runAsUser", template())
        self.assertNotIn("runAsUser", template("--api-versions=security.openshift.io/v1"))
        with_label = " ".join(template("--set=monitoring=deckhouse,groupLabel=team").split())
        self.assertIn("explain --live --group-label team -g", with_label)
