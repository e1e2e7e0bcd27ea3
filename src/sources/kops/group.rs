//! Builds a group from an InstanceGroup and Nova's servers.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::names::{self, GROUP_LABEL, NAME, NEEDS_UPDATE_ANNOTATION, Names};
use super::nova::{self, SERVER, Server, ServerGroup, ServerMetadata};
use super::other_cloud::{cloud_of, cloud_of_nodes, is_other_cloud};
use super::specs::{CLUSTER, Cluster, InstanceGroup, Role};
use crate::apis::kubernetes::nodes_by_label;
use crate::apis::openstack::{NodesByServer, provider_id};
use crate::failure::{Failure, Operation};
use crate::model::{
    Advice, Group, Machine, MachineState, Member, Node, NodeListing, ReachedBy, Requirement, Retry,
    Size, Snapshot, StatusField, count,
};
use crate::text::shell_word;

const ALL_BUT_LIMITS: &[StatusField] = &[
    StatusField::Instances,
    StatusField::Desired,
    StatusField::Nodes,
    StatusField::Failures,
];

pub struct KopsGroup<'a> {
    pub group: Group<'a>,
    pub spec: &'a InstanceGroup,
    pub cluster_name: &'a str,
    pub cluster: Option<&'a Cluster>,
    /// This is empty if the input does not show the cloud.
    pub cloud: &'a str,
    pub names: Names,
    /// The server groups whose name is the one that kOps gives this group's. There should be exactly one.
    pub server_groups: Vec<&'a ServerGroup>,
    /// The names of the Nodes that have the group's label, but run on none of its servers.
    pub orphan_nodes: Vec<&'a str>,
}

pub fn resolve(snapshot: &Snapshot) -> Vec<KopsGroup<'_>> {
    if snapshot.only::<InstanceGroup>().is_none() {
        return Vec::new();
    }
    let builder = Builder::new(snapshot);
    snapshot.all().map(|spec| builder.build(spec)).collect()
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    nodes: NodesByServer<'a>,
    /// The servers, by the `KopsInstanceGroup` key in their metadata.
    servers: HashMap<&'a str, Vec<&'a Server>>,
    /// Servers from the oldest kOps releases have no `KopsInstanceGroup`. They are indexed by the group in their name.
    untagged_servers: HashMap<&'a str, BTreeMap<&'a str, &'a Server>>,
    without_metadata: Vec<&'a Server>,
    server_groups_by_name: HashMap<&'a str, Vec<&'a ServerGroup>>,
    labelled_nodes: HashMap<&'a str, Vec<&'a Node>>,
    cloud_of_nodes: &'a str,
}

impl<'a> Builder<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        let mut builder = Self {
            snapshot,
            nodes: NodesByServer::new(snapshot),
            servers: HashMap::new(),
            untagged_servers: HashMap::new(),
            without_metadata: Vec::new(),
            server_groups_by_name: HashMap::new(),
            labelled_nodes: nodes_by_label(snapshot, GROUP_LABEL),
            cloud_of_nodes: cloud_of_nodes(snapshot),
        };
        for server in snapshot.all::<Server>() {
            builder.add_server(server);
        }
        for server_group in snapshot.all::<ServerGroup>() {
            builder
                .server_groups_by_name
                .entry(&server_group.name)
                .or_default()
                .push(server_group);
        }
        builder
    }

    fn add_server(&mut self, server: &'a Server) {
        if matches!(&*server.status, "DELETED" | "SOFT_DELETED") {
            return;
        }
        // The client prints an unreachable server's missing metadata as empty.
        let Some(metadata) = server
            .metadata
            .as_ref()
            .filter(|metadata| server.status != "UNKNOWN" || !metadata.cluster.is_empty())
        else {
            return self.without_metadata.push(server);
        };
        if !metadata.instance_group.is_empty() {
            return self
                .servers
                .entry(&metadata.instance_group)
                .or_default()
                .push(server);
        }
        for name in [&server.name, &metadata.logical_name] {
            if let Some(group) = names::group_part(name, &metadata.cluster) {
                self.untagged_servers
                    .entry(group)
                    .or_default()
                    .insert(&server.id, server);
            }
        }
    }

    /// A hand-written spec may not name its cluster. In that case we use the input's Cluster, if there is only one.
    fn cluster_name(&self, spec: &'a InstanceGroup) -> &'a str {
        let mut clusters = self.snapshot.all::<Cluster>();
        match (clusters.next(), clusters.next()) {
            (Some(only), None) if spec.cluster.is_empty() => &only.name,
            _ => &spec.cluster,
        }
    }

    fn build(&self, spec: &'a InstanceGroup) -> KopsGroup<'a> {
        let cluster_name = self.cluster_name(spec);
        let names = Names::new(spec, cluster_name);
        let mut built = KopsGroup {
            group: Group::new(&spec.name, NAME),
            spec,
            cluster_name,
            cluster: self.snapshot.get(cluster_name),
            cloud: cloud_of(self.snapshot.get(cluster_name), self.cloud_of_nodes),
            server_groups: self
                .server_groups_by_name
                .get(names.server_group.as_str())
                .cloned()
                .unwrap_or_default(),
            names,
            orphan_nodes: Vec::new(),
        };
        let mut members: Vec<_> = self
            .servers_of(&built)
            .into_iter()
            .map(|server| self.member(&built, server))
            .collect();
        members.sort_by_cached_key(|member| {
            member
                .as_machine_row()
                .map(|server| (server.index.is_none(), server.index, server.id.to_string()))
        });
        let nodes = self
            .labelled_nodes
            .get(spec.name.as_str())
            .map_or(&[][..], Vec::as_slice);
        let missing = self
            .why_servers_are_unknown(&built)
            .or_else(|| why_servers_are_another_projects(nodes, &members));

        let outdated_spec = self.why_spec_is_outdated(&built);

        let group = &mut built.group;
        group.mark_unknown(
            &[
                StatusField::Limits,
                StatusField::Desired,
                StatusField::UpToDate,
            ],
            outdated_spec,
        );
        let requested = count(members.len());
        group.size = Some(Size {
            desired: Some(requested.min(spec.max).max(spec.min)),
            requested,
            min: Some(spec.min),
            max: Some(spec.max),
            reached_by: ReachedBy::Machines,
            is_stated: false,
        });
        group.role = &spec.role;
        group.runs_only_etcd = spec.runs_only_etcd();
        group.node_labels.push((GROUP_LABEL.into(), &spec.name));
        if spec.role() == Role::Bastion {
            group.node_listing = NodeListing::NeverJoin;
        }
        group.required = if group.expects_nodes() {
            Requirement::new(spec.min, format!("minSize is {}", spec.min))
        } else {
            Requirement::new(0, "bastions have no Nodes")
        };
        group.up_to_date_hint = Some(match built.cluster {
            None => CLUSTER.how_to_add(),
            Some(_) => {
                "the spec has no metadata.generation to compare with the servers' generation; \
                use the output of `kops get`"
                    .into()
            }
        });
        group.undrained_deletion = Some(Advice {
            remedy: "Nova does not drain a node, so no pod is blocking the deletion. Read the server's events.",
            command: None,
        });
        if let Some(reason) = missing {
            group.mark_unknown(ALL_BUT_LIMITS, reason);
            return built;
        }
        if members.is_empty() && group.expects_nodes() {
            group.node_listing = NodeListing::Confirmed;
        }
        group.set_members(members);
        let joined: HashSet<&str> = group.nodes().map(|node| node.name.as_str()).collect();
        let orphans = nodes
            .iter()
            .map(|node| node.name.as_str())
            .filter(|name| !joined.contains(name))
            .collect();

        built.orphan_nodes = orphans;
        built
    }

    fn servers_of(&self, built: &KopsGroup) -> Vec<&'a Server> {
        let mut servers = self
            .servers
            .get(built.spec.name.as_str())
            .cloned()
            .unwrap_or_default();
        if let Some(untagged) = self
            .untagged_servers
            .get(names::clean(&built.spec.name).as_str())
        {
            servers.extend(
                untagged
                    .values()
                    .filter(|server| built.names.indices(server).iter().any(Option::is_some)),
            );
        }
        servers.retain(|server| {
            server
                .metadata
                .as_ref()
                .is_some_and(|metadata| metadata.cluster == built.cluster_name)
        });
        servers
    }

    fn member(&self, built: &KopsGroup<'a>, server: &'a Server) -> Member<'a> {
        let node = self.nodes.get(&server.id);
        let state = match server.status.as_str() {
            _ if server.task_state == "deleting" => MachineState::Deleting,
            "BUILD" => MachineState::Creating,
            "ERROR" if node.is_none() => MachineState::Creating,
            "SHUTOFF" | "SUSPENDED" | "PAUSED" | "SHELVED" | "SHELVED_OFFLOADED" => {
                MachineState::Stopped
            }
            _ => MachineState::Running,
        };
        let zone = Some(server.zone.as_str()).filter(|zone| !zone.is_empty());
        let error = (server.status == "ERROR").then(|| Failure {
            zone: zone.map(String::from),
            ..failure(server, state)
        });
        let may_be_up_to_date = error.is_none()
            && node.is_none_or(|node| !node.annotations.has(NEEDS_UPDATE_ANNOTATION));
        let up_to_date = match &server.metadata {
            Some(metadata) if may_be_up_to_date => is_up_to_date(built, metadata),
            _ => Some(false),
        };
        let machine = Machine {
            id: provider_id(&server.id).into(),
            name: server.name.as_str().into(),
            server_id: Some(&server.id),
            index: built.names.index(server),
            state,
            since: if state == MachineState::Creating {
                server.created.time()
            } else {
                None
            },
            error: error.map(Box::new),
            // Nova leaves a server in ERROR, and kOps has no controller that would replace it.
            retry: Some(Retry::Never),
            zone,
            ..Machine::default()
        };
        Member::of_machine(machine, node, up_to_date)
    }

    /// kOps records on each server the generations of the specs that it was created from. Generations only increase, so
    /// a server with a higher generation shows that the input's spec is outdated.
    fn why_spec_is_outdated(&self, built: &KopsGroup) -> Option<String> {
        let cluster_generation = built.cluster.and_then(|cluster| cluster.generation);
        for server in self.servers_of(built) {
            let Some(metadata) = &server.metadata else {
                continue;
            };
            for (kind, in_spec, of_server) in [
                (
                    "InstanceGroup",
                    built.spec.generation,
                    &metadata.ig_generation,
                ),
                ("Cluster", cluster_generation, &metadata.cluster_generation),
            ] {
                if let (Some(in_spec), Ok(of_server)) = (in_spec, of_server.parse::<i64>())
                    && of_server > in_spec
                {
                    return Some(format!(
                        "the {kind} is outdated: it has generation {in_spec}, but server {} was created from \
                         generation {of_server}; use the current output of `kops get`",
                        server.name
                    ));
                }
            }
        }
        None
    }

    fn why_servers_are_unknown(&self, built: &KopsGroup) -> Option<String> {
        let coverage = &self.snapshot.coverage;
        let rerun = |why: String| Some(format!("{why}; add the output of `{}`", SERVER.command()));
        let members = || {
            built
                .server_groups
                .iter()
                .filter_map(|group| group.members.as_ref())
                .flatten()
        };
        let knows_members = !built.server_groups.is_empty()
            && built
                .server_groups
                .iter()
                .all(|group| group.members.is_some());
        let unlisted_member = members().find(|id| !self.snapshot.has::<Server>(id));
        let may_be_own = |server: &&&Server| {
            !knows_members || server.status != "UNKNOWN" || members().any(|id| *id == server.id)
        };

        if is_other_cloud(built.cloud) {
            return Some(format!(
                "the group's cluster is on {}, but only kOps on OpenStack is supported",
                built.cloud
            ));
        }
        if built.cluster_name.is_empty() {
            return Some(format!(
                "the input does not show which cluster the group belongs to; add the output of `{}`",
                CLUSTER.command()
            ));
        }
        if let Some(reason) = coverage.missing_reason(&SERVER, None) {
            return Some(reason.to_string());
        }
        if coverage.lacks_page(&SERVER) {
            return rerun("a page of the Nova servers is missing".into());
        }
        if !nova::is_listed(self.snapshot, &SERVER) {
            return rerun("the input has no list of Nova servers".into());
        }
        if let Some(id) = unlisted_member {
            return rerun(format!(
                "server {id} is a member of the group's server group, but is not in the input"
            ));
        }
        let server = self.without_metadata.iter().find(may_be_own)?;
        rerun(format!(
            "the input does not show the metadata of server {}",
            server.id
        ))
    }
}

/// A Ready Node must have a server. If none of the group's Ready Nodes has one in the list, the list is from another
/// project or is only one page.
fn why_servers_are_another_projects(nodes: &[&Node], members: &[Member]) -> Option<String> {
    let ready = nodes.iter().find(|node| node.ready)?;
    if members.iter().any(Member::is_ready) {
        return None;
    }
    Some(format!(
        "the group has Ready Nodes, such as {}, but the input has none of their servers; \
         check the OpenStack project, and add the output of `{}`",
        ready.name,
        SERVER.command()
    ))
}

/// Whether a server was created from this generation of a spec. A spec without a generation was either never edited, in
/// which case its servers have the tag 0, or was written by hand.
fn is_of_generation(tag: &str, generation: Option<i64>) -> Option<bool> {
    match generation {
        Some(generation) => Some(tag == generation.to_string()),
        None if tag == "0" => Some(true),
        None if tag.is_empty() => Some(false),
        None => None,
    }
}

fn is_up_to_date(built: &KopsGroup, metadata: &ServerMetadata) -> Option<bool> {
    let of_group = is_of_generation(&metadata.ig_generation, built.spec.generation);
    let of_cluster = built
        .cluster
        .and_then(|cluster| is_of_generation(&metadata.cluster_generation, cluster.generation));
    if of_group == Some(false) || of_cluster == Some(false) {
        return Some(false);
    }
    of_group.and(of_cluster)
}

fn failure(server: &Server, state: MachineState) -> Failure {
    let fault = server
        .fault
        .as_ref()
        .filter(|fault| !fault.message.is_empty());
    let hint = || {
        format!(
            "ERROR; `openstack server show {} -f json` has the reason",
            shell_word(&server.id)
        )
    };
    let operation = match state {
        MachineState::Creating => Operation::Create,
        MachineState::Deleting => Operation::Delete,
        _ => Operation::Update,
    };
    let time = fault
        .and_then(|fault| fault.created.time())
        .or(server.created.time());
    let failure = Failure::new(
        &server.name,
        operation,
        fault.map_or_else(hint, |fault| fault.message.clone()),
        time,
    );
    Failure {
        provider_id: provider_id(&server.id),
        ..failure
    }
}
