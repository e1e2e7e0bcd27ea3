"""A real Prometheus that scrapes the exporter or the operator, and evaluates our alerts, without their delays."""

import json
import urllib.parse
import urllib.request
from typing import Any

from harness import Cluster, Process, free_port


class Prometheus:
    def __init__(self, cluster: Cluster, target_port: int, paths: list[str], rules: Any) -> None:
        home, self.port = cluster.home, free_port()
        for rule in rules["groups"][0]["rules"]:
            del rule["for"]
        (home / "rules.json").write_text(json.dumps(rules))
        targets = [{"targets": [f"127.0.0.1:{target_port}"]}]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [{"job_name": path, "metrics_path": path, "static_configs": targets} for path in paths],
        }
        (home / "prometheus.json").write_text(json.dumps(config))
        flags = [
            f"--config.file={home}/prometheus.json",
            f"--storage.tsdb.path={home}/tsdb",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]
        Process(cluster.stack, home / "prometheus.log", ["prometheus", *flags])

    def ask(self, path: str, **query: str) -> Any:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://127.0.0.1:{self.port}/api/v1/{path}?{urllib.parse.urlencode(query)}") as reply:
                return json.load(reply)["data"]
        except OSError:
            return {"alerts": [], "result": []}

    def firing(self) -> list[Any]:
        return [alert for alert in self.ask("alerts")["alerts"] if alert["state"] == "firing"]

    def firing_names(self) -> set[str]:
        return {alert["labels"]["alertname"] for alert in self.firing()}

    def summaries(self) -> dict[str, str]:
        return {alert["labels"]["alertname"]: alert["annotations"]["summary"] for alert in self.firing()}
