"""The vSphere hook under the real operator, and plans' scripts against govmomi's simulator."""

import base64
import json
import time

from case import PASSWORD, Case, kubernetes, pod, ready
from harness import BINARY, OWN, Cluster, Process, free_port, run, until, write_script

P = "cluster.autoscaler.nodegroup/"
CAPACITY = {"capacity": {"cpu": "2", "memory": "2Gi"}}
INTERFACE = {
    "network": "VM Network",
    "exists": True,
    "address": "192.0.2.10",
    "netmask": "255.255.255.0",
    "gateway": "192.0.2.1",
}
CONFIG = {
    "secret": PASSWORD,
    "minNode": 1,
    "maxNode": 6,
    "default-machine": "small",
    "nodeLabels": {"team": "a"},
    "machines": {"small": {"vcpus": 2, "memsize": 2048, "disksize": 20480}},
    "vmware": {
        "default": {
            "password": PASSWORD,
            "dc": "DC0",
            "datastore": "LocalDS_0",
            "resource-pool": "DC0_H0/Resources",
            "template-name": "DC0_H0_VM0",
            "network": {
                "domain": "example.test",
                "dns": {"search": ["example.test"], "nameserver": ["192.0.2.53"]},
                # As in the autoscaler's own test config: the template has only the second of these.
                "interfaces": [INTERFACE, {"network": "DC0_DVPG0", "exists": True, "dhcp": True}],
            },
        }
    },
}


def member(name, index, autoprovision=True, **spec):
    annotations = {f"{P}name": "pool", f"{P}node-index": str(index), f"{P}autoprovision": str(autoprovision).lower()}
    return kubernetes("v1", "Node", name, {"annotations": annotations}, spec=spec, status=ready() | CAPACITY)


def managed_node(name, **spec):
    return kubernetes("nodemanager.aldunelabs.com/v1alpha1", "ManagedNode", name, spec={"nodegroup": "pool"} | spec)


class VsphereCase(Case):
    def setUp(self):
        super().setUp()
        self.config = self.start_cluster(["managednode"]).home / "config.json"
        self.config.write_text(json.dumps(CONFIG))


class Hook(VsphereCase):
    def test_the_hook_keeps_the_status_in_a_config_map(self):
        cluster = self.cluster
        old_style = member(
            "pool-autoscaled-01", 1, providerID=f"{PASSWORD}://pool/object?type=node&name=pool-autoscaled-01"
        )
        cluster.create(old_style, member("pool-autoscaled-02", 2), managed_node("big"))
        operator = self.start_operator(
            "deploy/vsphere", NODEGROUP_STATUS_SOURCES="vsphere", NODEGROUP_STATUS_VSPHERE_CONFIG=str(self.config)
        )
        self.expect(
            "vsphere-pool", self.stored_status, nodes=2, ready=2, upToDate=2, min=1, max=6, Ready=True, Error=False
        )

        cluster.patch("managednode", "big", {"status": {"code": 3, "message": "Insufficient disk space on datastore"}})
        self.expect("vsphere-pool", self.stored_status, Error=True)
        self.eventually(lambda: [it["regarding"]["kind"] for it in self.events(OWN)], ["ConfigMap"])

        time.sleep(3)
        writes = cluster.writes("configmaps")
        cluster.kubectl("annotate", "node", "pool-autoscaled-02", f"{P}instance-id=abc")
        until("a run that saw it", lambda: any('"abc"' in path.read_text() for path in operator.contexts()))
        time.sleep(1)
        self.assertEqual(cluster.writes("configmaps"), writes)

        self.config.write_text('{"minNode": ')
        cluster.kubectl("delete", "node", "pool-autoscaled-02")
        self.eventually(lambda: self.gauge("skipped", "pool", "vsphere"), 1)
        self.expect("vsphere-pool", self.stored_status, nodes=2)

        self.config.write_text(json.dumps(CONFIG))
        cluster.kubectl("delete", "node", "pool-autoscaled-01")
        self.expect("vsphere-pool", self.stored_status, nodes=0, desired=1, Ready=False)
        self.assert_no_credential("".join(path.read_text() for path in [operator.log, *operator.contexts()]))


class Scripts(VsphereCase):
    # The newest, unless a subclass says otherwise.
    kubectl = None

    def start_vcsim(self):
        address = f"127.0.0.1:{free_port()}"
        Process(self.stack, self.cluster.home / "vcsim.log", ["vcsim", address])
        env = {"GOVC_URL": f"http://user:pass@{address}/sdk", "GOVC_PERSIST_SESSION": "false"}
        until("vcsim", lambda: run("govc", "ls", env=env, codes=(0, 1)).returncode == 0)
        return env

    def start_vcenter(self):
        self.env = self.start_vcsim() | {
            "KUBECONFIG": self.cluster.kubeconfig,
            "PATH": self.path_with(kubectl=self.kubectl),
        }
        self.files = [self.config]
        # The test's stand-in for kubeadm.
        self.join = self.cluster.home / "join"
        node = json.dumps(
            kubernetes(
                "v1", "Node", "$1", status=ready() | CAPACITY | {"addresses": [{"type": "InternalIP", "address": "$2"}]}
            )
        )
        write_script(self.join, f"#!/bin/sh\nkubectl create -f - <<END\n{node}\nEND\n")

    def vms(self):
        listed = json.loads(run("govc", "vm.info", "-json", "pool-*", env=self.env).stdout)["virtualMachines"] or []
        return {it["name"]: it for it in listed}

    def plan(self, *arguments):
        return run(BINARY, "plan", *arguments, stdin=self.collect()).stdout

    def collect(self):
        files = [f"--vsphere-file={it}" for it in self.files]
        snapshot = run(BINARY, "collect", "--vcenter", *files, env=self.env).stdout
        self.assert_no_credential(snapshot)
        return snapshot

    def carry_out(self, *arguments, codes=(0,), **env):
        return self.execute(self.plan(*arguments, "-o", "shell"), codes=codes, **env)

    def assert_stops(self, script, reason, **env):
        before = (self.vms().keys(), self.node_names())
        self.assertIn(reason, self.execute(script, codes=(1,), **env).stderr)
        self.assertEqual((self.vms().keys(), self.node_names()), before)

    def node_names(self):
        return self.names("nodes")

    def govc(self, *arguments, codes=(0,)):
        return run("govc", *arguments, env=self.env, codes=codes)

    def start_group(self, size):
        self.start_vcenter()
        self.cluster.create(member("first", 0, autoprovision=False))
        self.carry_out("--size", str(size))
        return sorted(self.vms())

    def execute(self, script, codes=(0,), **env):
        run("shellcheck", "-", stdin=script)
        path = self.cluster.home / "plan.sh"
        write_script(path, script)
        return run(path, env=self.env | {"JOIN_COMMAND": str(self.join), "WAIT_SECONDS": "20"} | env, codes=codes)

    def assert_machines(self, *names):
        self.assertEqual((sorted(self.vms()), self.node_names()), (list(names), ["first", *names]))

    def test_scripts_grow_admit_shrink_and_clean_up(self):
        self.start_vcenter()
        self.cluster.create(member("first", 0, autoprovision=False))
        one, two, three = (f"pool-autoscaled-0{number}" for number in [1, 2, 3])

        self.carry_out("--size", "3")
        self.assert_machines(one, two, three)
        vm, node = self.vms()[two], self.cluster.get("node", two)
        hardware = vm["config"]["hardware"]
        disk = next(it["capacityInKB"] for it in hardware["device"] if "capacityInKB" in it)
        self.assertEqual(
            (hardware["numCPU"], hardware["memoryMB"], disk, vm["runtime"]["powerState"]),
            (2, 2048, 20480 * 1024, "poweredOn"),
        )
        self.assertEqual(node["status"]["addresses"][0]["address"], "192.0.2.12")
        adapter = next(it for it in vm["guest"]["net"] if it.get("ipAddress") == ["192.0.2.12"])
        self.assertEqual(adapter["dnsConfig"]["searchDomain"], ["example.test"])
        self.assertEqual(
            (node["metadata"]["annotations"][f"{P}instance-id"], node["metadata"]["labels"]["team"]),
            (vm["config"]["uuid"], "a"),
        )

        self.cluster.create(
            managed_node("boss", controlPlane=True, vcpus=1, labels=["a=b"]), managed_node("huge", vcpus=32)
        )
        self.cluster.kubectl("annotate", "node", one, f"{P}node-index-")
        self.carry_out()
        self.assert_machines(one, two, three, "pool-master-02")
        self.assertEqual([it["status"]["code"] for it in self.cluster.get("managednodes")["items"]], [2, 7])
        self.assertIn(
            {"key": "node-role.kubernetes.io/master", "effect": "NoSchedule"},
            self.cluster.get("node", "pool-master-02")["spec"]["taints"],
        )
        self.assertEqual(json.loads(self.plan())["plans"][0]["steps"], [])

        self.carry_out("--size", "3")
        self.assert_machines(one, two, "pool-master-02")
        run("govc", "vm.power", "-off", one, env=self.env)
        stopped = run(BINARY, "explain", "-o", 'jsonpath=$..instances[?@.state=="Stopped"].name', stdin=self.collect())
        self.assertEqual(stopped.stdout, f"{one}\n")
        self.carry_out("--delete", one)
        self.assert_machines(two, "pool-master-02")
        self.carry_out("-g", "pool", "--delete-group")
        self.assert_machines("pool-master-02")

    def test_scripts_touch_no_machine_but_their_own(self):
        self.start_vcenter()
        self.cluster.create(member("first", 0, autoprovision=False))
        one, two = "pool-autoscaled-01", "pool-autoscaled-02"

        self.carry_out("--size", "2", JOIN_COMMAND="false", codes=(1,))
        self.assert_machines()

        growth = self.plan("--size", "1", "-o", "shell")
        for no_program in ["", str(self.config)]:
            self.assert_stops(growth, "set JOIN_COMMAND", JOIN_COMMAND=no_program)
        write_script(self.cluster.home / "hang", "#!/bin/sh\nexec sleep 600\n")
        self.assert_stops(growth, "has not finished", JOIN_COMMAND=str(self.cluster.home / "hang"), WAIT_SECONDS="2")
        self.govc("vm.clone", "-vm", "DC0_H0_VM0", "-pool", "DC0_H0/Resources", one)
        self.assertIn("exists already", self.carry_out("--size", "1", codes=(1,)).stderr)
        self.assertEqual(list(self.vms()), [one])

        self.cluster.create(member(one, 1, providerID="vsphere://00000000-0000-0000-0000-000000000000"), member(two, 2))
        self.cluster.patch("node", one, {"status": ready(False)})
        self.assert_stops(self.plan("--delete", one, "-o", "shell"), "it is another machine")
        self.assert_stops(self.plan("--delete", two, "-o", "shell"), "is Ready, but vCenter has no VM for it")
        self.cluster.patch("node", two, {"status": ready(False)})
        self.assertIn("NOTHING TO DO: vCenter has no VM", self.carry_out("--delete", two).stderr)
        self.assert_machines(one)

    def test_a_batch_is_created_side_by_side_and_outlives_one_failure(self):
        self.start_vcenter()
        self.cluster.create(member("first", 0, autoprovision=False))
        self.config.write_text(json.dumps(CONFIG | {"maxNode-per-cycle": 2}))
        home = self.cluster.home
        # The first two can only end if both have begun.
        write_script(home / "meet", f"""#!/bin/sh
touch {home}/began-$1
for _ in $(seq 300); do [ -e {home}/began-pool-autoscaled-01 ] && [ -e {home}/began-pool-autoscaled-02 ] && met=1 && break; sleep 0.1; done
[ -n "$met" ] && [ "$1" != pool-autoscaled-02 ] && {self.join} "$@" && [ "$1" != pool-autoscaled-03 ]
""")
        done = self.carry_out("--size", "3", JOIN_COMMAND=str(home / "meet"), codes=(1,))
        self.assertIn("these machines failed: pool-autoscaled-02 pool-autoscaled-03.", done.stderr)
        self.assertIn("pool-autoscaled-03 has joined, so it is not destroyed", done.stderr)
        self.assert_machines("pool-autoscaled-01", "pool-autoscaled-03")

    def test_a_script_stops_when_the_world_has_changed(self):
        self.start_vcenter()
        cluster = self.cluster
        cluster.create(member("first", 0, autoprovision=False), managed_node("extra"))
        self.carry_out()
        self.carry_out("--size", "3")
        one, two, worker = "pool-autoscaled-01", "pool-autoscaled-02", "pool-worker-01"

        shrink = self.plan("--size", "1", "-o", "shell")
        other = Cluster(self.stack, [])
        other.create(member("first", 0, autoprovision=False), member(one, 2), member(two, 3))
        self.assert_stops(shrink, "may be another cluster", KUBECONFIG=other.kubeconfig)
        self.assert_stops(shrink, "check GOVC_URL", **self.start_vcsim())
        cluster.patch("node", worker, {"status": ready(False)})
        self.assert_stops(shrink, "0 working machines")
        cluster.patch("node", worker, {"status": ready()})
        cluster.kubectl("annotate", "node", two, "--overwrite", "cluster-autoscaler.kubernetes.io/scale-down-disabled=true")
        self.assert_stops(shrink, "has scale-down disabled now")

        cluster.kubectl("delete", "managednode", "extra")
        self.assertIn("is not deleted unless you add --prune", self.carry_out().stderr)
        without_owner = self.plan("--prune", "-o", "shell")
        cluster.create(managed_node("extra"))
        self.assert_stops(without_owner, f"the ManagedNode of {worker} exists")
        cluster.kubectl("delete", "managednode", "extra")
        self.execute(without_owner)
        self.assert_machines(one, two)

        saved = {name: {"type": 1, "vm-uuid": it["config"]["uuid"]} for name, it in self.vms().items()}
        self.files.append(cluster.home / "state.json")
        self.files[-1].write_text(json.dumps({"groups": {"pool": {"status": 1, "maxSize": 6, "nodes": saved}}}))
        cluster.kubectl("delete", "node", two)
        without_node = self.plan("--prune", "-o", "shell")
        cluster.create(kubernetes("v1", "Node", f"{two}.example.test"))
        self.assert_stops(without_node, f"{two} has a Node now")
        cluster.kubectl("delete", "node", f"{two}.example.test")
        self.execute(without_node)
        self.assert_machines(one)

    def test_a_script_stops_if_the_autoscaler_has_changed_the_group(self):
        one, _, _ = self.start_group(3)
        shrink, growth = (self.plan("--size", size, "-o", "shell") for size in "24")
        self.cluster.kubectl("delete", "node", one)
        for script in [shrink, growth]:
            self.assert_stops(script, f"{one} has left it")
        self.cluster.create(member(one, 1))
        self.assert_stops(shrink, f"since the snapshot: {one} has been replaced")

    def test_a_ready_node_is_drained_and_a_dead_one_is_not_waited_for(self):
        one, alive, dead = self.start_group(3)
        volume = {"volumesAttached": [{"name": "kubernetes.io/vsphere-volume/data", "devicePath": ""}]}
        self.run_pods(pod("evicted", alive), pod("stuck", dead, terminationGracePeriodSeconds=600))
        self.cluster.patch("node", alive, {"status": volume})
        self.cluster.patch("node", dead, {"status": ready(False) | volume})
        self.carry_out("--size", "2")
        self.assert_machines(one, alive)

        script = self.plan("--size", "1", "-o", "shell")
        self.assert_stops(script, "still has volumes attached", WAIT_SECONDS="3")
        self.assertEqual(self.names("pods"), ["stuck"])
        self.cluster.patch("node", alive, {"status": {"volumesAttached": None}})
        self.execute(script)
        self.assert_machines(one)

    def test_a_vm_that_the_kubelet_does_not_run_on_stays(self):
        _, two = self.start_group(2)
        self.cluster.patch("node", two, {"status": {"nodeInfo": {"systemUUID": "42000000-0000-4000-8000-000000000000"}}})
        self.assert_stops(self.plan("--delete", two, "-o", "shell"), "it is another machine")

    def test_a_piped_script_outlives_a_client_that_reads_stdin_and_counts_a_member_that_is_no_vm(self):
        one, _ = self.start_group(2)
        script = self.plan("--nodes", "1:6:true/pool", "--size", "2", "-o", "shell")
        run("bash", stdin='kubectl() { cat >/dev/null; command kubectl "$@"; }\n' + script, env=self.env)
        self.assert_machines(one)

    def test_an_attached_disk_survives_its_vm(self):
        one, two, three = self.start_group(3)
        volume = "DC0_H0_VM1/volume.vmdk"
        self.govc("vm.disk.create", "-vm", "DC0_H0_VM1", "-ds", "LocalDS_0", "-name", volume, "-size", "1M")
        self.govc("device.remove", "-keep", "-vm", "DC0_H0_VM1", self.disks("DC0_H0_VM1")[f"[LocalDS_0] {volume}"])
        self.govc("vm.disk.attach", "-vm", three, "-ds", "LocalDS_0", "-link=false", "-disk", volume)
        [own] = [it for it in self.disks(three) if volume not in it]

        self.assertIn(f"{volume} is detached and kept", self.carry_out("--size", "2").stderr)
        self.assert_machines(one, two)
        self.assertEqual([self.has_file(it) for it in [volume, own.split()[1]]], [True, False])

    def disks(self, vm):
        devices = json.loads(self.govc("device.info", "-json", "-vm", vm, "disk-*").stdout)["devices"]
        return {it["backing"]["fileName"]: it["name"] for it in devices}

    def has_file(self, path):
        return self.govc("datastore.ls", "-ds", "LocalDS_0", path, codes=(0, 1)).returncode == 0

    def test_a_vm_is_found_by_its_uuid_and_a_suspended_one_is_not_off(self):
        one, two = self.start_group(2)
        self.govc("object.rename", f"vm/{two}", "pool-renamed")
        self.govc("vm.power", "-suspend", "pool-renamed")
        self.carry_out("--delete", two)
        self.assert_machines(one)

        saved = {one: {"type": 1, "vm-uuid": self.vms()[one]["config"]["uuid"]}}
        self.files.append(self.cluster.home / "state.json")
        self.files[-1].write_text(json.dumps({"groups": {"pool": {"status": 1, "maxSize": 6, "nodes": saved}}}))
        self.cluster.kubectl("delete", "node", one)
        self.govc("vm.power", "-suspend", one)
        self.assert_stops(self.plan("--prune", "-o", "shell"), f"VM {one} is suspended")

    def test_a_clone_gets_the_login_key_and_its_node_a_provider_id_under_its_full_name(self):
        self.start_vcenter()
        self.cluster.create(member("first", 0, autoprovision=False))
        key, one = self.cluster.home / "key", "pool-autoscaled-01"
        login = {"user": "kube", "password": PASSWORD, "ssh-private-key": str(key)}
        self.config.write_text(json.dumps(CONFIG | {"ssh-infos": login}))
        self.assert_stops(self.plan("--size", "1", "-o", "shell"), "set SSH_KEY_FILE")

        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
        public_key = key.with_suffix(".pub").read_text().strip()
        key.with_suffix(".pub").unlink()
        join = self.cluster.home / "join-with-domain"
        write_script(join, f'#!/bin/sh\necho "$SSH_USER $SSH_KEY_FILE $PROVIDER_ID"\n{self.join} "$1.example.test" "$2"\n')
        done = self.carry_out("--size", "1", JOIN_COMMAND=str(join))

        config = self.vms()[one]["config"]
        settings = {it["key"]: it["value"] for it in config["extraConfig"]}
        vendordata = base64.b64decode(settings["guestinfo.vendordata"]).decode()
        self.assertIn(f'{{name: "kube"}}}}\nssh_authorized_keys: ["{public_key}"]', vendordata)
        self.assertIn(f"kube {key} vsphere://{config['uuid']}", done.stdout)
        self.assertEqual(self.cluster.get("node", f"{one}.example.test")["spec"]["providerID"], f"vsphere://{config['uuid']}")
        self.carry_out("-g", "pool", "--delete-group")
        self.assert_machines()


class ScriptsWithTheOldestKubectl(Scripts):
    kubectl = "oldest"
