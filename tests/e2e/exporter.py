"""Runs the chart's container as a kubelet would run the exporter's image.

The static binary is process 1 and an unprivileged user. Its root has only the binary and the Pod's volumes: no C
library, /etc, /proc, /dev or /tmp.
"""

import os
import shutil
import signal
import tempfile
import urllib.request
from pathlib import Path

from chart import Release
from harness import OWN, ROOT, Process, free_port, until

STATIC_BINARY = Path(os.environ.get("NODEGROUP_STATUS_BIN", ROOT / "target/debug/nodegroup-status-static"))
USER = 65534


class Exporter(Process):
    def __init__(self, release: Release) -> None:
        self.release, cluster = release, release.cluster
        self.port, self.root = free_port(), Path(tempfile.mkdtemp(dir=cluster.home))
        container = release.container()
        [program] = container["command"]
        shutil.copy(STATIC_BINARY, self.place(program))
        account = "/var/run/secrets/kubernetes.io/serviceaccount"
        self.place(f"{account}/token").write_text(release.token())
        self.place(f"{account}/namespace").write_text(OWN)
        self.place(f"{account}/ca.crt").write_text((cluster.home / "certs/apiserver.crt").read_text())
        self.update_volumes()

        if os.geteuid() == 0:
            user = [f"--setuid={USER}", f"--setgid={USER}"]
        else:
            user = [f"--map-user={USER}", f"--map-group={USER}"]
        arguments = [it.replace("--listen=:9115", f"--listen=127.0.0.1:{self.port}") for it in container["args"]]
        command = ["unshare", *user, "--pid", "--fork", "--kill-child", f"--root={self.root}", program, *arguments]
        service = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(cluster.port)}
        env = service | {"KUBECONFIG": "", "HOME": "/"} | release.settings()
        super().__init__(cluster.stack, self.root.with_suffix(".log"), command, env)
        try:
            until("the exporter", lambda: self.get(container["readinessProbe"]["httpGet"]["path"])[0] == 200)
        except AssertionError:
            self.show_log()
            raise

    def place(self, path: str) -> Path:
        """Gives the file that has this path inside the root, in folders that anybody may read."""
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        for folder in file.relative_to(self.root).parents:
            (self.root / folder).chmod(0o755)
        return file

    def update_volumes(self) -> None:
        """Writes the Pod's ConfigMaps, as the kubelet does when one has changed."""
        paths = {mount["name"]: mount["mountPath"] for mount in self.release.container().get("volumeMounts", [])}
        for volume in self.release.pod().get("volumes", []):
            data = self.release.cluster.get("configmap", volume["configMap"]["name"], "-n", OWN)["data"]
            for name, text in data.items():
                self.place("/new").write_text(text)
                self.place("/new").rename(self.place(f"{paths[volume['name']]}/{name}"))

    def get(self, path: str) -> tuple[int, str]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except OSError:
            return 0, ""

    def metrics(self) -> dict[str, float]:
        lines = [line.rsplit(" ", 1) for line in self.get("/metrics")[1].splitlines() if not line.startswith("#")]
        return {series: float(value) for series, value in lines}

    def process_id(self) -> int:
        return int(Path(f"/proc/{self.child.pid}/task/{self.child.pid}/children").read_text())

    def terminate(self) -> int:
        """Gives the exit code."""
        os.kill(self.process_id(), signal.SIGTERM)
        return self.child.wait(30)
