//! The kinds of object that we read, and what each is called in the places it comes from.

pub const MACHINE_NAMESPACE: &str = "d8-cloud-instance-manager";
pub const ZONE_SECRET: (&str, &str) = ("kube-system", "d8-node-manager-cloud-provider");
pub const CHECKSUM_SECRET: (&str, &str) = (MACHINE_NAMESPACE, "configuration-checksums");
/// Marks the Events and ConfigMaps that we write.
pub const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "nodegroup-status");
/// On a status ConfigMap, so that each hook can watch its own.
pub const SOURCE_LABEL: &str = "nodegroup-status/source";
const OURS: &str = "app.kubernetes.io/managed-by=nodegroup-status";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    NodeGroup,
    Node,
    McmDeployment,
    McmMachine,
    CapiDeployment,
    CapiMachine,
    ZoneSecret,
    ChecksumSecret,
    Event,
    StatusMap,
    ManagedNode,
    KopsCluster,
    InstanceGroup,
    MagnumCluster,
    MagnumGroup,
    Stack,
    StackResource,
    Server,
    ServerGroup,
    Vm,
}

use Kind::*;

const MCM: &str = "machine.sapcloud.io";
const CAPI: &str = "cluster.x-k8s.io";

/// Kind, its key in a snapshot map, and its name in messages.
const NAMES: [(Kind, &str, &str); 20] = [
    (NodeGroup, "ngs", "NodeGroups"),
    (Node, "nodes", "Nodes"),
    (McmDeployment, "mds", "MCM MachineDeployments"),
    (McmMachine, "instances", "MCM Machines"),
    (CapiDeployment, "capi_mds", "Cluster API MachineDeployments"),
    (CapiMachine, "capi_instances", "Cluster API Machines"),
    (ZoneSecret, "zones_count", "zone Secret"),
    (
        ChecksumSecret,
        "configuration_checksums_secret",
        "checksum Secret",
    ),
    (Event, "events", "Events"),
    (StatusMap, "status_maps", "status ConfigMaps"),
    (ManagedNode, "managed_nodes", "ManagedNodes"),
    (KopsCluster, "kops_clusters", "kOps Cluster"),
    (InstanceGroup, "instance_groups", "InstanceGroups"),
    (MagnumCluster, "magnum_clusters", "Magnum cluster"),
    (MagnumGroup, "nodegroups", "Magnum node groups"),
    (Stack, "stacks", "Heat stacks"),
    (StackResource, "resources", "Heat resources"),
    (Server, "servers", "Nova servers"),
    (ServerGroup, "server_groups", "Nova server groups"),
    (Vm, "virtualMachines", "vCenter VMs"),
];

/// Kind, API group and the `kind` field. The first row of a kind is the one we ask for.
const TYPES: [(Kind, &str, &str); 14] = [
    (NodeGroup, "deckhouse.io", "NodeGroup"),
    (Node, "", "Node"),
    (McmDeployment, MCM, "MachineDeployment"),
    (McmMachine, MCM, "Machine"),
    (CapiDeployment, CAPI, "MachineDeployment"),
    (CapiMachine, CAPI, "Machine"),
    (ZoneSecret, "", "Secret"),
    (ChecksumSecret, "", "Secret"),
    (Event, "events.k8s.io", "Event"),
    (Event, "", "Event"),
    (StatusMap, "", "ConfigMap"),
    (ManagedNode, "nodemanager.aldunelabs.com", "ManagedNode"),
    (KopsCluster, "kops.k8s.io", "Cluster"),
    (InstanceGroup, "kops.k8s.io", "InstanceGroup"),
];

fn api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

impl Kind {
    pub fn from_binding(binding: &str) -> Option<Self> {
        NAMES.iter().find(|row| row.1 == binding).map(|row| row.0)
    }

    /// The kinds that an `apiVersion` and a `kind` could mean, where either may be unknown.
    /// A hand-typed `node` is a Node: passing over it would silently lower a count.
    pub fn matching<'a>(
        api_version: Option<&'a str>,
        name: Option<&'a str>,
    ) -> impl Iterator<Item = Self> {
        let group = api_version.map(api_group);
        // Both Secrets have one decoder, which tells them apart by name.
        let rows = TYPES.iter().filter(|row| row.0 != ChecksumSecret);
        rows.filter(move |row| {
            name.is_none_or(|name| name.trim().eq_ignore_ascii_case(row.2))
                && group.is_none_or(|it| it == row.1)
        })
        .map(|row| row.0)
    }

    pub fn binding(self) -> &'static str {
        NAMES
            .iter()
            .find(|row| row.0 == self)
            .map_or("", |row| row.1)
    }

    pub fn label(self) -> &'static str {
        NAMES
            .iter()
            .find(|row| row.0 == self)
            .map_or("", |row| row.2)
    }

    /// The `kind` field. OpenStack's documents have none.
    pub fn type_name(self) -> Option<&'static str> {
        TYPES.iter().find(|row| row.0 == self).map(|row| row.2)
    }

    /// The client and the arguments that list this kind, short of `-o json`.
    pub fn listing(self) -> &'static [&'static str] {
        const NS: &str = MACHINE_NAMESPACE;
        match self {
            NodeGroup => &[
                "kubectl",
                "get",
                "nodegroups.deckhouse.io",
                "--show-managed-fields",
            ],
            Node => &["kubectl", "get", "nodes"],
            McmDeployment => &[
                "kubectl",
                "get",
                "machinedeployments.machine.sapcloud.io",
                "-n",
                NS,
            ],
            McmMachine => &["kubectl", "get", "machines.machine.sapcloud.io", "-n", NS],
            CapiDeployment => &[
                "kubectl",
                "get",
                "machinedeployments.cluster.x-k8s.io",
                "-n",
                NS,
            ],
            CapiMachine => &["kubectl", "get", "machines.cluster.x-k8s.io", "-n", NS],
            ZoneSecret => &[
                "kubectl",
                "get",
                "secret",
                ZONE_SECRET.1,
                "-n",
                ZONE_SECRET.0,
            ],
            ChecksumSecret => &[
                "kubectl",
                "get",
                "secret",
                CHECKSUM_SECRET.1,
                "-n",
                CHECKSUM_SECRET.0,
            ],
            Event => &[
                "kubectl",
                "get",
                "events.events.k8s.io",
                "-n",
                "default",
                "-l",
                OURS,
            ],
            StatusMap => &["kubectl", "get", "configmaps", "-A", "-l", OURS],
            ManagedNode => &["kubectl", "get", "managednodes.nodemanager.aldunelabs.com"],
            KopsCluster => &["kops", "get", "cluster"],
            InstanceGroup => &["kops", "get", "instancegroups"],
            MagnumCluster => &["openstack", "coe", "cluster", "show", "CLUSTER"],
            MagnumGroup => &["openstack", "coe", "nodegroup", "list", "CLUSTER"],
            Stack => &["openstack", "stack", "show", "STACK"],
            StackResource => &["openstack", "stack", "resource", "list", "-n", "2", "STACK"],
            Server => &["openstack", "server", "list", "--long"],
            ServerGroup => &["openstack", "server", "group", "list", "--long"],
            Vm => &["govc", "vm.info", "-json", "NAME..."],
        }
    }

    /// The command that a person runs to get this kind.
    pub fn command(self) -> String {
        if self == Vm {
            return self.listing().join(" ");
        }
        let format = if self.type_name().is_some() {
            "-o"
        } else {
            "-f"
        };
        format!("{} {format} json", self.listing().join(" "))
    }
}
