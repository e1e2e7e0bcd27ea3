"""The ways in which people reach a cluster, and the accounts that they do it with."""

import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

from case import PASSWORD, Case, encoded, node, secrets, staffed
from following import Follower
from harness import BINARY, run, until, write_script
from proxy import Proxy

EXEC_API = "client.authentication.k8s.io/v1"
NO_KUBECTL = {"PATH": "/nonexistent"}


class Logins(Case):
    def start(self, *flags):
        self.start_cluster(["nodegroup", "mcm"], *flags).create(*secrets(web="one"), *staffed("web", 2))
        return self.cluster

    def nodes(self, kubeconfig, env=NO_KUBECTL):
        query = "jsonpath={.groups[0].status.nodes}"
        return int(run(BINARY, "explain", "--kubeconfig", kubeconfig, "-o", query, env=env).stdout)

    def plugin(self, script):
        """A user whose login plugin is the script. Each run of it adds a line to the file `logins`."""
        path = self.cluster.home / "login"
        write_script(path, f"#!/bin/sh\necho >>{self.cluster.home}/logins\n{script}\n")
        return {"exec": {"apiVersion": EXEC_API, "command": "./login", "interactiveMode": "Never"}}

    def logins(self):
        return len((self.cluster.home / "logins").read_text())

    def test_certificates_and_proxies(self):
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        new = ["openssl", "req", "-newkey", "rsa:2048", "-nodes"]
        run(*new, "-x509", "-subj", "/CN=ca", "-keyout", folder / "ca.key", "-out", folder / "ca.crt")
        request = run(*new, "-subj", "/CN=me/O=system:masters", "-keyout", folder / "me.key").stdout
        sign = ["openssl", "x509", "-req", "-CA", folder / "ca.crt", "-CAkey", folder / "ca.key"]
        (folder / "v3").write_text("extendedKeyUsage=clientAuth")
        certificate = run(*sign, "-extfile", folder / "v3", stdin=request).stdout
        key = (folder / "me.key").read_text()
        cluster = self.start(f"--client-ca-file={folder}/ca.crt")
        authority = str(cluster.home / "certs/apiserver.crt")
        verified = {"insecure-skip-tls-verify": False, "certificate-authority": authority}

        with self.subTest("a client certificate"):
            user = {"client-certificate-data": encoded(certificate), "client-key": str(folder / "me.key")}
            self.assertEqual(self.nodes(cluster.write_kubeconfig("certificate", user=user, cluster=verified)), 2)

        with self.subTest("a certificate from a plugin"):
            reply = {"status": {"clientCertificateData": certificate, "clientKeyData": key}}
            user = self.plugin(f"printf %s '{json.dumps(reply)}'")
            self.assertEqual((self.nodes(cluster.write_kubeconfig("plugin", user=user)), self.logins()), (2, 1))

        with self.subTest("a certificate without extensions works, or the message names the way that does"):
            user = {"client-certificate-data": encoded(run(*sign, stdin=request).stdout), "client-key-data": encoded(key)}
            kubeconfig = cluster.write_kubeconfig("old", user=user)
            done = run(BINARY, "collect", "--kubeconfig", kubeconfig, codes=(0, 2))
            self.assertTrue(done.returncode == 0 or "NODEGROUP_STATUS_KUBECTL=kubectl" in done.stderr, done.stderr)
            self.assertEqual(self.nodes(kubeconfig, {"NODEGROUP_STATUS_KUBECTL": "kubectl"}), 2)

        with self.subTest("a server that the authority has not signed"):
            wrong = verified | {"certificate-authority": str(folder / "ca.crt")}
            wait = [BINARY, "wait", "-g", "web", "--for", "ready", "--kubeconfig"]
            wait.append(cluster.write_kubeconfig("wrong", cluster.token, cluster=wrong))
            self.assertRegex(run(*wait, codes=(2,)).stderr, "UnknownIssuer.*NODEGROUP_STATUS_KUBECTL")
            self.assertIn("unknown authority", run(*wait, "--", "-v=0", codes=(2,)).stderr)

        with self.subTest("a path in the server's address"):
            kubeconfig = cluster.write_kubeconfig("path", cluster={"server": Proxy(cluster, "/k8s/clusters/c-1").url})
            self.assertEqual(self.nodes(kubeconfig), 2)

        proxy = Proxy(cluster)
        with self.subTest("the cluster's own proxy, with a password"):
            own = verified | {"proxy-url": proxy.url.replace("//", f"//me:{PASSWORD}@")}
            self.assertEqual(self.nodes(cluster.write_kubeconfig("proxy", cluster.token, cluster=own)), 2)
            self.assertEqual(set(proxy.tunnels), {f"Basic {encoded(f'me:{PASSWORD}')}"})

        with self.subTest("HTTPS_PROXY, for a name that only the proxy knows"):
            named = verified | {"server": "https://api.invalid:6443", "tls-server-name": "kubernetes.default"}
            kubeconfig = cluster.write_kubeconfig("named", cluster.token, cluster=named)
            self.assertEqual(self.nodes(kubeconfig, {"HTTPS_PROXY": proxy.url.removeprefix("http://")}), 2)

    def test_a_token_is_renewed_when_it_expires_or_is_revoked(self):
        cluster = self.start()
        cluster.kubectl("apply", "-f", "-", stdin=run(BINARY, "rbac").stdout)
        cluster.account("reader", "clusterrolebinding", "--clusterrole=nodegroup-status-reader")

        def issue(**status):
            status["token"] = cluster.kubectl("create", "token", "reader").strip()
            write_script(cluster.home / "reply", json.dumps({"status": status}))

        issue(expirationTimestamp=run("date", "-u", "-d", "+8 seconds", "+%FT%TZ").stdout.strip())
        kubeconfig = cluster.write_kubeconfig("plugin", user=self.plugin(f"cat {cluster.home}/reply"))
        watch = Follower(cluster, "watch", "--kubeconfig", kubeconfig)
        watch.shows("the group is present")
        self.assertEqual(self.logins(), 1)
        issue()
        self.eventually(self.logins, 2)

        # The new account has the same name and another uid, so the tokens of the old one are void.
        cluster.kubectl("delete", "serviceaccount", "reader")
        cluster.kubectl("create", "serviceaccount", "reader")
        issue()
        self.eventually(self.logins, 3)
        cluster.kubectl("cordon", "web-0")
        watch.shows("node web-0: Ready → Ready, cordoned")
        self.assertNotIn("nodegroup-status: ", watch.output())

    def test_an_oidc_token_is_used_as_it_is_and_renewed_by_kubectl(self):
        cluster = self.start()

        def with_token(token):
            user = {"auth-provider": {"name": "oidc", "config": {"id-token": token, "refresh-token": "once"}}}
            return cluster.write_kubeconfig("oidc", user=user)

        self.assertEqual(self.nodes(with_token(cluster.token)), 2)
        kubeconfig = with_token("expired")
        done = run(BINARY, "collect", "--kubeconfig", kubeconfig, env=NO_KUBECTL, codes=(2,))
        self.assertIn("kubectl could not renew it: kubectl is not on PATH", done.stderr)
        # This script stands for kubectl, which saves the tokens that it gets from the provider.
        path = self.path_with()
        write_script(Path(path.split(":")[0], "kubectl"), f"#!/bin/sh\nsed -i s/expired/{cluster.token}/ {kubeconfig}\n")
        self.assertEqual(self.nodes(kubeconfig, {"PATH": path}), 2)

    def test_the_users_kubectl_is_one_private_read_only_proxy_that_never_outlives_us(self):
        cluster = self.start()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        # The script does not exec, so the proxy is its child.
        write_script(cluster.home / "k", f'#!/bin/sh\necho "$1" >>{cluster.home}/calls\n{shutil.which("kubectl")} "$@"\n')
        env = {"NODEGROUP_STATUS_KUBECTL": str(cluster.home / "k"), "TMPDIR": str(folder)}

        def proxies():
            return run("pgrep", "-f", f"unix-socket={folder}", codes=(0, 1)).stdout.split()

        for ending in [signal.SIGTERM, signal.SIGKILL]:
            watch = Follower(cluster, "watch", env=env)
            watch.shows("the group is present")
            [private] = folder.iterdir()
            self.assertEqual(private.stat().st_mode & 0o777, 0o700)
            delete = ["curl", "-sX", "DELETE", "--unix-socket", private / "socket", "http://localhost/api/v1/nodes/web-0"]
            self.assertEqual(run(*delete).stdout.strip(), "Forbidden")
            watch.child.send_signal(ending)
            self.eventually(lambda: (proxies(), list(folder.iterdir())), ([], []), 10)
        self.assertEqual((cluster.home / "calls").read_text().split(), ["proxy", "config"] * 2)

        watch = Follower(cluster, "watch", env=env | {"NODEGROUP_STATUS_KUBECTL": "kubectl-oldest"})
        watch.shows("the group is present")
        [first] = proxies()
        os.kill(int(first), signal.SIGKILL)
        until("a new proxy", lambda: proxies() not in ([], [first]))
        cluster.create(node("web-2", "web"))
        watch.shows("node web-2 appeared")

        # kubectl reads a token only when it starts, so a new one takes a new proxy.
        cluster.kubectl("apply", "-f", "-", stdin=run(BINARY, "rbac").stdout)
        role = ["clusterrolebinding", "--clusterrole=nodegroup-status-reader"]
        kubeconfig = cluster.account("first", *role)
        watch = Follower(cluster, "watch", "--", "--kubeconfig", kubeconfig)
        watch.shows("the group is present")
        children = run("pgrep", "-P", str(watch.child.pid)).stdout
        os.replace(cluster.account("second", *role), kubeconfig)
        cluster.kubectl("delete", "serviceaccount", "first")
        until("a second proxy", lambda: run("pgrep", "-P", str(watch.child.pid)).stdout != children)
        cluster.create(node("web-3", "web"))
        watch.shows("node web-3 appeared")

        failing = cluster.write_kubeconfig("failing", user=self.plugin("echo 'The session has expired.' >&2; exit 1"))
        for flags, cause in [
            (["--bogus"], "unknown flag: --bogus"),
            (["--context=nowhere"], 'context "nowhere" does not exist'),
            (["--token=wrong"], "rejected the credentials"),
            ([f"--kubeconfig={failing}"], "The session has expired."),
        ]:
            done = run(BINARY, "watch", "--", *flags, env={"KUBECONFIG": cluster.kubeconfig}, codes=(2,))
            self.assertIn(cause, done.stderr)
