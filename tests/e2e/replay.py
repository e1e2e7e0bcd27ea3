"""A loopback OpenStack that answers with the recordings, and keeps the requests that would change it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from case import PASSWORD
from harness import ROOT

RECORDINGS = ROOT / "testdata/recordings"
SERVICES = {
    "container-infra": "magnum/v1",
    "orchestration": "heat/v1/project",
    "compute": "nova/v2.1",
    "image": "glance",
}


def recording(name):
    return json.loads((RECORDINGS / f"{name}.json").read_text())


class OpenStack(ThreadingHTTPServer):
    def __init__(self, stack, state="02-complete"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.state, self.failing, self.changes, self.deleted = state, None, [], set()
        threading.Thread(target=self.serve_forever).start()
        stack.callback(lambda: (self.shutdown(), self.server_close()))
        self.env = {
            "OS_AUTH_URL": f"{self.url}/keystone/v3",
            "OS_AUTH_TYPE": "v3password",
            "OS_USER_ID": "user",
            "OS_PASSWORD": PASSWORD,
            "OS_PROJECT_ID": "project",
        }

    def token(self):
        catalog = [
            {"type": kind, "endpoints": [{"interface": "public", "url": f"{self.url}/{path}"}]}
            for kind, path in SERVICES.items()
        ]
        return {
            "token": {
                "methods": ["password"],
                "expires_at": "2999-01-01T00:00:00Z",
                "catalog": catalog,
                "project": {"id": "project"},
                "user": {"id": "user"},
            }
        }

    def magnum(self, path):
        if path.endswith("/nodegroups"):
            return recording(f"{self.state}/rest.nodegroup-list")
        if "/nodegroups/" in path:
            group = recording(f"{self.state}/rest.nodegroup-show")
            return group | {"labels": group["labels"] | {"registry_password": PASSWORD}}
        has_own = (RECORDINGS / self.state / "rest.cluster-show.json").exists()
        return recording(f"{self.state if has_own else '02-complete'}/rest.cluster-show")

    def heat(self, path):
        resources = recording(f"{self.state}/rest.resource-list.nested-depth-2")
        if path.endswith("/resources"):
            return resources
        if "/resources/" in path:
            return {
                "resource": next(it for it in resources["resources"] if path.endswith(f"/{it['resource_name']}"))
                | {"description": ""}
            }
        stacks = [recording(f"{self.state}/rest.stack-show.{name}")["stack"] for name in ["group", "kube_minions"]]
        return next({"stack": it | {"parameters": {"password": PASSWORD}}} for it in stacks if it["id"] in path)

    def glance(self, path):
        version = {"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": f"{self.url}/glance/v2/"}]}
        return {"/glance": {"versions": [version]}, "/glance/v2/images": {"images": []}}.get(path)

    def nova(self, path, version, query):
        minor = int(version.rpartition(".")[2] or 1)
        servers = recording(f"nova-kops/rest.servers-detail.{'2.47' if minor >= 47 else '2.1'}")["servers"]
        servers = [it for it in servers if it["id"] not in self.deleted]
        servers = [it | {"metadata": it["metadata"] | {"token": PASSWORD}} for it in servers]
        if path == "/nova/v2.1":
            return {
                "version": recording("nova-kops/rest.versions")["version"]
                | {"links": [{"rel": "self", "href": f"{self.url}/nova/v2.1/"}]}
            }
        if path.endswith("/flavors/detail"):
            return {"flavors": []}
        if path.endswith("/os-server-groups"):
            return recording(f"nova-kops/rest.server-groups.{'2.64' if minor >= 64 else '2.47'}")
        if path.endswith(("/servers/detail", "/servers")):
            return {"servers": [] if "marker=" in query or "name=" in query else servers}
        return next(({"server": it} for it in servers if path.endswith(f"/servers/{it['id']}")), None)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=None, **headers):
        text = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        headers |= {"Content-Type": "application/json", "Content-Length": len(text), "X-Subject-Token": "token"}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text)

    def version(self):
        return self.headers.get("OpenStack-API-Version", "")

    def do_GET(self):
        path, _, query = self.path.partition("?")
        path = path.rstrip("/")
        if re.fullmatch("/heat/v1/project/stacks/[^/]+", path):
            return self.reply(302, Location=f"{self.server.url}{path.replace('/stacks/', '/stacks/name/')}")
        service = path.split("/")[1]
        if service == self.server.failing:
            return self.reply(500, {"computeFault": {"code": 500, "message": "down"}})
        answers = {
            "magnum": lambda: self.server.magnum(path),
            "heat": lambda: self.server.heat(path),
            "glance": lambda: self.server.glance(path),
            "nova": lambda: self.server.nova(path, self.version(), query),
        }
        body = answers.get(service, lambda: None)()
        self.reply(200, body) if body else self.reply(
            404, {"itemNotFound": {"code": 404, "message": "It could not be found."}}
        )

    def change(self, body):
        path = re.sub("^/magnum|^/nova/v2.1", "", self.path)
        self.server.changes.append(
            {"method": self.command, "path": path, "OpenStack-API-Version": self.version(), "body": body}
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/keystone"):
            return self.reply(201, self.server.token())
        self.change(body)
        if "server_group" in body:
            return self.reply(200, {"server_group": body["server_group"] | {"id": "new", "members": []}})
        self.reply(202, {"uuid": self.path.split("/")[-3]})

    def do_DELETE(self):
        self.change(None)
        self.server.deleted.add(self.path.rsplit("/")[-1])
        self.reply(204)
