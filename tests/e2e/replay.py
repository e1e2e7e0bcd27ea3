"""A loopback OpenStack that answers with the recordings, and keeps the requests that would change it."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from case import PASSWORD
from harness import ROOT

RECORDINGS = ROOT / "testdata/recordings"
SERVICES = {
    "container-infra": "magnum/v1",
    "orchestration": "heat/v1/project",
    "compute": "nova/v2.1",
    "image": "glance",
    "identity": "keystone/v3",
}


def recording(name):
    return json.loads((RECORDINGS / f"{name}.json").read_text())


class OpenStack(ThreadingHTTPServer):
    def __init__(self, stack, state="magnum-complete"):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.state, self.failing, self.changes, self.deleted = state, None, [], set()
        self.page_size, self.statuses, self.is_other_project = 1000, {}, False
        # May change any of Heat's answers.
        self.tamper = lambda answer: answer
        # Laid over Magnum's cluster and node group.
        self.magnum_fields = {}
        # The state that a resize leads to, what else it does, and the body of each login.
        self.after_resize, self.on_resize, self.logins = None, lambda: None, []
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
            {"type": kind, "endpoints": [{"interface": "public", "region": "north", "url": f"{self.url}/{path}"}]}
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

    def keystone(self, path):
        links = [{"rel": "self", "href": f"{self.url}/keystone/v3/"}]
        return {"version": {"id": "v3.14", "status": "stable", "links": links}} if path == "/keystone/v3" else None

    def magnum(self, path):
        if self.is_other_project:
            return None
        if path.endswith("/nodegroups"):
            return recording(f"{self.state if self.has('rest.nodegroup-list') else 'magnum-complete'}/rest.nodegroup-list")
        if "/nodegroups/" in path:
            group = recording(f"{self.state}/rest.nodegroup-show")
            return group | {"labels": group["labels"] | {"registry_password": PASSWORD}} | self.magnum_fields
        cluster = recording(f"{self.state if self.has('rest.cluster-show') else 'magnum-complete'}/rest.cluster-show")
        return cluster | self.magnum_fields

    def heat(self, path, query):
        names = [name for name in ["group", "kube_minions"] if self.has(f"rest.stack-show.{name}")]
        stacks = {name: recording(f"{self.state}/rest.stack-show.{name}")["stack"] for name in names}
        nested = recording(f"{self.state}/rest.resource-list.nested-depth-2")
        if "nested_depth" in query:
            return nested if "resources" in nested else None
        name = next(name for name, it in stacks.items() if it["id"] in path)
        if "/resources" not in path:
            return {"stack": stacks[name] | {"parameters": {"password": PASSWORD}}}
        if self.has(f"rest.resource-list.{name}"):
            rows = recording(f"{self.state}/rest.resource-list.{name}")["resources"]
        else:
            owner = lambda it: next(link["href"] for link in it["links"] if link["rel"] == "stack")
            rows = [it for it in nested["resources"] if owner(it).endswith(stacks[name]["id"])]
        if path.endswith("/resources"):
            return {"resources": rows}
        return {"resource": next(it for it in rows if path.endswith(f"/{it['resource_name']}")) | {"description": ""}}

    def has(self, name):
        return (RECORDINGS / self.state / f"{name}.json").exists()

    def glance(self, path):
        version = {"id": "v2.0", "status": "CURRENT", "links": [{"rel": "self", "href": f"{self.url}/glance/v2/"}]}
        return {"/glance": {"versions": [version]}, "/glance/v2/images": {"images": []}}.get(path)

    def nova(self, path, version, query):
        minor = int(version.rpartition(".")[2] or 1)
        servers = recording(f"nova-kops/rest.servers-detail.{'2.47' if minor >= 47 else '2.1'}")["servers"]
        servers = [it for it in servers if it["id"] not in self.deleted and not self.is_other_project]
        servers = [it | {"status": self.statuses.get(it["id"], it["status"])} for it in servers]
        servers = [it | {"metadata": it["metadata"] | {"token": PASSWORD}} for it in servers]
        if path == "/nova/v2.1":
            return {
                "version": recording("nova-kops/rest.versions")["version"]
                | {"links": [{"rel": "self", "href": f"{self.url}/nova/v2.1/"}]}
            }
        if path.endswith("/flavors/detail"):
            return {"flavors": []}
        if path.endswith("/os-server-groups"):
            groups = recording(f"nova-kops/rest.server-groups.{'2.64' if minor >= 64 else '2.47'}")
            for group in groups["server_groups"]:
                group["members"] = [it for it in group["members"] if it not in self.deleted]
            return groups
        if path.endswith(("/servers/detail", "/servers")):
            return self.page(servers, parse_qs(query))
        return next(({"server": it} for it in servers if path.endswith(f"/servers/{it['id']}")), None)

    def page(self, servers, query):
        ids = [it["id"] for it in servers]
        start = ids.index(query["marker"][0]) + 1 if "marker" in query else 0
        page = [] if "name" in query else servers[start : start + self.page_size]
        if len(page) < self.page_size:
            return {"servers": page}
        following = f"{self.url}/nova/v2.1/servers/detail?marker={page[-1]['id']}"
        return {"servers": page, "servers_links": [{"rel": "next", "href": following}]}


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
            "keystone": lambda: self.server.keystone(path),
            "heat": lambda: self.server.tamper(self.server.heat(path, query)),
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
        if self.path.startswith("/keystone") and self.server.failing == "keystone":
            return self.reply(404, {"error": {"code": 404, "message": "The resource could not be found."}})
        if self.path.startswith("/keystone"):
            self.server.logins.append(body["auth"])
            return self.reply(201, self.server.token())
        self.change(body)
        if "server_group" in body:
            return self.reply(200, {"server_group": body["server_group"] | {"id": "new", "members": []}})
        self.server.state = self.server.after_resize or self.server.state
        self.server.on_resize()
        self.reply(202, {"uuid": self.path.split("/")[-3]})

    def do_DELETE(self):
        self.change(None)
        self.server.deleted.add(self.path.rsplit("/")[-1])
        self.reply(204)
