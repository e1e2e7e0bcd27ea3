"""Starts etcd, kube-apiserver and the operators on loopback, and stops what it started."""

import http.client
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("NODEGROUP_STATUS_BIN", str(ROOT / "target/debug/nodegroup-status"))
MACHINES = "d8-cloud-instance-manager"
OWN = "nodegroup-status"

# File in CRD_DIR, API group, versions, kind, scope.
CRDS = {
    "nodegroup": [("deckhouse.io", ["v1"], "NodeGroup", "Cluster")],
    "mcm": [("machine.sapcloud.io", ["v1alpha1"], kind, "Namespaced") for kind in ["Machine", "MachineDeployment"]],
    "capi-machine": [("cluster.x-k8s.io", ["v1beta1", "v1beta2"], "Machine", "Namespaced")],
    "capi-machine-deployment": [("cluster.x-k8s.io", ["v1beta1", "v1beta2"], "MachineDeployment", "Namespaced")],
    "managednode": [("nodemanager.aldunelabs.com", ["v1alpha1"], "ManagedNode", "Cluster")],
}

# Leaving by an exception is what runs the clean-up.
signal.signal(signal.SIGTERM, signal.default_int_handler)

# Each socket holds a port for as long as the tests run.
RESERVATIONS: list[socket.socket] = []


def free_port() -> int:
    """A port that the kernel gives to nobody else, although a Go server, which sets SO_REUSEADDR, can listen on it."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    RESERVATIONS.append(reservation)
    return int(reservation.getsockname()[1])


def until(what: str, probe: Callable[[], T], seconds: float = 90) -> T:
    """The probe's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return result


def run(
    *command: str | Path, stdin: str = "", env: dict[str, str] | None = None, codes: tuple[int, ...] = (0,)
) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=clean_env() | (env or {}), timeout=300
    )
    if done.returncode not in codes:
        raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def clean_env() -> dict[str, str]:
    """Nothing of the user's own clusters, clouds or proxies."""
    return {name: os.environ[name] for name in ["PATH", "HOME"] if name in os.environ} | {"KUBECONFIG": os.devnull}


class Process:
    def __init__(self, stack: ExitStack, log: Path, command: list[str], env: dict[str, str] | None = None) -> None:
        self.log, self.command, self.env = log, command, clean_env() | (env or {})
        self.start()
        stack.callback(self.kill)

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env, start_new_session=True)

    def kill(self) -> None:
        if self.child.poll() is None:
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()

    def show_log(self) -> None:
        print(f"--- the end of {self.log.name}", *self.log.read_text().splitlines()[-30:], sep="\n", file=sys.stderr)


class Cluster:
    def __init__(self, stack: ExitStack, crds: list[str], *server_flags: str) -> None:
        self.stack = stack
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ngs-")))
        self.port, etcd, peer = free_port(), f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
        self.token, key = os.urandom(16).hex(), self.home / "key.pem"
        (self.home / "tokens").write_text(f"{self.token},admin,1,system:masters\n")
        run("openssl", "genrsa", "-out", key, "2048")
        Process(stack, self.home / "etcd.log", [
            "etcd", f"--data-dir={self.home}/etcd", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}",
        ])  # fmt: skip
        self.server = Process(stack, self.home / "kube-apiserver.log", [
            "kube-apiserver", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none", f"--etcd-servers={etcd}", f"--cert-dir={self.home}/certs",
            f"--token-auth-file={self.home}/tokens", "--authorization-mode=RBAC",
            "--service-account-issuer=https://localhost", f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}", "--service-cluster-ip-range=10.96.0.0/24", *server_flags,
        ])  # fmt: skip
        self.kubeconfig = self.write_kubeconfig("admin", self.token)
        self.await_server()
        self.kubectl("create", "namespace", MACHINES)
        self.install_crds(crds)

    def await_server(self) -> None:
        def is_up() -> bool:
            try:
                return all(self.request("GET", path)[0] == 200 for path in ["/readyz", "/api/v1/namespaces/default"])
            except OSError:
                return False

        try:
            until("the API server", is_up)
        except AssertionError:
            self.server.show_log()
            raise

    def write_kubeconfig(self, name: str, token: str = "", user: Any = None, cluster: Any = None) -> str:
        """`user` replaces the token, and `cluster` changes keys of the cluster's entry."""
        own = {"server": f"https://127.0.0.1:{self.port}", "insecure-skip-tls-verify": True}
        config = {
            "clusters": [{"name": "it", "cluster": own | (cluster or {})}],
            "users": [{"name": "it", "user": user or {"token": token}}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "current-context": "it",
        }
        path = self.home / f"{name}.kubeconfig"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "Config"} | config))
        return str(path)

    def account(self, name: str, *binding: str) -> str:
        """A kubeconfig for a new ServiceAccount. `binding` are arguments of `kubectl create` that give it a role."""
        self.kubectl("create", "serviceaccount", name)
        self.kubectl("create", *binding, name, f"--serviceaccount=default:{name}")
        return self.write_kubeconfig(name, self.kubectl("create", "token", name).strip())

    def install_crds(self, files: list[str]) -> None:
        for file in files:
            if directory := os.environ.get("CRD_DIR"):
                self.kubectl("create", "--validate=false", "-f", f"{directory}/{file}.yaml")
            else:
                self.create(*(small_crd(*crd) for crd in CRDS[file]))

        def established() -> bool:
            crds = self.get("crd")["items"]
            return all(
                any(it["type"] == "Established" and it["status"] == "True" for it in crd["status"]["conditions"] or [])
                for crd in crds
            )

        until("the CRDs", established)

    def deploy(self, kustomization: str) -> str:
        """Installs the shipped manifests, and gives a kubeconfig that holds only their permissions."""
        applied = self.kubectl("apply", "--warnings-as-errors", "-k", str(ROOT / kustomization))
        assert "deployment.apps/nodegroup-status" in applied
        return self.write_kubeconfig("operator", self.kubectl("create", "token", OWN, "-n", OWN).strip())

    def connect(self) -> http.client.HTTPSConnection:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=60)

    def send(
        self, connection: http.client.HTTPSConnection, method: str, path: str, body: Any = None
    ) -> http.client.HTTPResponse:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        return connection.getresponse()

    def request(self, method: str, path: str, body: Any = None) -> tuple[int, str]:
        connection = self.connect()
        try:
            response = self.send(connection, method, path, body)
            return response.status, response.read().decode()
        finally:
            connection.close()

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return run(
            "kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.home}/cache", *arguments, stdin=stdin
        ).stdout

    def get(self, *arguments: str) -> Any:
        return json.loads(self.kubectl("get", *arguments, "--ignore-not-found", "-o", "json") or '{"items": []}')

    def create(self, *objects: Any) -> None:
        self.kubectl("create", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def patch(self, resource: str, name: str, patch: Any) -> None:
        subresource = ["--subresource=status"] if "status" in patch else []
        self.kubectl("patch", resource, name, "-n", MACHINES, "--type=merge", *subresource, "-p", json.dumps(patch))

    def writes(self, *resources: str) -> int:
        return self.requests("|".join(resources), "POST|PUT|PATCH|APPLY|DELETE")

    def requests(self, resources: str, verbs: str) -> int:
        """As the API server counts them, refused ones too. Both arguments are regular expressions."""
        lines = re.findall(r"^apiserver_request_total\{(.*)\} (\d+)$", self.request("GET", "/metrics")[1], re.M)
        wanted = re.compile(f',resource="({resources})".*verb="({verbs})"')
        return sum(int(count) for labels, count in lines if wanted.search(labels))


def small_crd(group: str, versions: list[str], kind: str, scope: str) -> Any:
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = [
        {"name": it, "served": True, "storage": it == versions[0], "schema": schema, "subresources": {"status": {}}}
        for it in versions
    ]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": served},
    }


# Stands between the hook and the binary, to keep each context and to let a test act in mid-run.
SPY = """#!/bin/sh
{binary} "$@" || exit
[ -n "${{BINDING_CONTEXT_PATH:-}}" ] || exit 0
if head -c 200 "$BINDING_CONTEXT_PATH" | grep -q '"binding": *"metrics"'; then exit 0; fi
if [ -x {home}/mid-run ]; then {home}/mid-run && rm {home}/mid-run; fi
ln "$BINDING_CONTEXT_PATH" {home}/contexts/
"""


class Operator(Process):
    def __init__(
        self, cluster: Cluster, kubeconfig: str, env: dict[str, str] | None = None, addon: bool = False
    ) -> None:
        self.home = Path(tempfile.mkdtemp(dir=cluster.home))
        for folder in ["contexts", "tmp", "global-hooks"]:
            (self.home / folder).mkdir()
        write_script(self.home / "spy", SPY.format(binary=BINARY, home=self.home))
        self.port = free_port()
        command = [
            "start",
            f"--tmp-dir={self.home}/tmp",
            f"--kube-config={kubeconfig}",
            f"--debug-unix-socket={self.home}/socket",
        ]
        if addon:
            command = [
                "addon-operator",
                *command,
                f"--modules-dir={ROOT}/deploy/addon-operator/modules",
                f"--namespace={OWN}",
                f"--global-hooks-dir={self.home}/global-hooks",
                "--prometheus-listen-address=127.0.0.1",
                f"--prometheus-listen-port={self.port}",
            ]
        else:
            command = [
                "shell-operator",
                *command,
                f"--hooks-dir={ROOT}/hooks/shell-operator",
                "--listen-address=127.0.0.1",
                f"--listen-port={self.port}",
            ]
        own = {"NODEGROUP_STATUS_BIN": str(self.home / "spy"), "KUBECONFIG": kubeconfig}
        super().__init__(cluster.stack, self.home / "operator.log", command, own | (env or {}))

    def contexts(self) -> list[Path]:
        return list((self.home / "contexts").iterdir())

    def await_runs(self, runs: int) -> None:
        wanted = len(self.contexts()) + runs
        until(f"{runs} more runs of the hook", lambda: len(self.contexts()) >= wanted, 200)

    def metrics(self) -> dict[str, float]:
        """By series, less the label that the operator adds."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.port}/metrics/hooks") as response:
            lines = [line.rsplit(" ", 1) for line in response.read().decode().splitlines() if 'hook="' in line]
        return {re.sub(r'hook="[^"]*",', "", series): float(value) for series, value in lines}


def write_script(path: Path, text: str) -> None:
    unfinished = path.with_suffix(".part")
    unfinished.write_text(text)
    unfinished.chmod(0o755)
    unfinished.rename(path)
