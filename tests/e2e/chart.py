"""Installs the chart with the real Helm, and reads back what it has created."""

import re
from pathlib import Path
from typing import Any

from harness import MACHINES, OWN, ROOT, Cluster, run, small_crd

CHART = ROOT / "deploy/chart"
ACCOUNT = f"system:serviceaccount:{OWN}:{OWN}"


class Release:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def helm(self, *arguments: str | Path, codes: tuple[int, ...] = (0,)) -> str:
        """Gives Helm's stderr."""
        command = ["helm", f"--kubeconfig={self.cluster.kubeconfig}", f"--namespace={OWN}"]
        return run(*command, *arguments, env={"HOME": str(self.cluster.home)}, codes=codes).stderr

    def install(self, *flags: str | Path, chart: Path = CHART) -> None:
        self.helm("upgrade", "--install", "--create-namespace", OWN, chart, *flags)

    def refusal(self, values: str) -> str:
        return self.helm("install", "--create-namespace", OWN, CHART, "--set", values, codes=(1,))

    def pod(self) -> Any:
        return self.cluster.get("deployment", OWN, "-n", OWN)["spec"]["template"]["spec"]

    def container(self) -> Any:
        [container] = self.pod()["containers"]
        return container

    def settings(self) -> dict[str, str]:
        """Gives the container's variables that configure nodegroup-status."""
        entries = self.container().get("env", [])
        return {entry["name"]: entry["value"] for entry in entries if entry["name"].startswith("NODEGROUP_")}

    def token(self) -> str:
        return self.cluster.kubectl("create", "token", OWN, "-n", OWN).strip()

    def permissions(self) -> list[set[frozenset[str]]]:
        """Gives the words of each rule that the account has, in each namespace that matters."""
        lists = []
        for namespace in ["default", "kube-system", MACHINES, OWN]:
            lines = self.cluster.kubectl("auth", "can-i", "--list", f"--as={ACCOUNT}", "-n", namespace).splitlines()
            lists.append({frozenset(re.split(r"[][\s]+", line)) for line in lines if "selfsubject" not in line})
        return lists

    def words_of_permissions(self) -> set[str]:
        return {word for rules in self.permissions() for rule in rules for word in rule}


def add_kinds(cluster: Cluster, api_version: str, scope: str, *kinds: str) -> None:
    group, version = api_version.split("/")
    cluster.create(*(small_crd(group, [version], kind, scope) for kind in kinds))
    cluster.install_crds([])
