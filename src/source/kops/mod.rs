//! kOps instance groups on OpenStack, whose machines are Nova servers in a server group.

mod documents;
pub mod names;
pub mod plan;

use std::collections::{HashMap, HashSet};

pub use documents::*;

use super::Finisher;
use super::openstack::{NodesByServer, orphan_nodes, provider_id};
use crate::failure::{Class, Failure};
use crate::finding::{Code, Finding};
use crate::group::{
    Advice, Facet, Group, Instance, ReachedBy, Requirement, Size, Source, State, count,
};
use crate::kind::Kind;
use crate::snapshot::{Node, Presence, Snapshot};
use crate::text::{counted, shell_word};
use names::Names;

const ALL_BUT_LIMITS: &[Facet] = &[
    Facet::Instances,
    Facet::Desired,
    Facet::Nodes,
    Facet::Failures,
];

pub struct KopsGroup<'a> {
    pub group: Group<'a>,
    pub spec: &'a InstanceGroup,
    pub cluster_name: &'a str,
    pub cluster: Option<&'a Cluster>,
    pub names: Names,
    /// Those with the group's name; there should be one.
    pub server_groups: Vec<&'a ServerGroup>,
}

pub fn groups(snapshot: &Snapshot) -> Vec<KopsGroup<'_>> {
    if snapshot.kops.instance_groups.is_empty() {
        return Vec::new();
    }
    let builder = Builder::new(snapshot);
    let finisher = Finisher::new(snapshot, Source::Kops);
    let groups = snapshot.kops.instance_groups.values().map(|spec| {
        let mut built = builder.build(spec);
        finisher.finish(&mut built.group, &spec.name);
        built
    });
    groups.collect()
}

/// Whether the input lists every object of one of Nova's two kinds. The client prints an empty list as a
/// bare `[]`, which is credited only if there are enough of them for every list that is missing.
pub fn is_listed(snapshot: &Snapshot, kind: Kind) -> bool {
    let coverage = &snapshot.coverage;
    let left_out = |kind| coverage.presence(kind) == Presence::LeftOut;
    let missing = [Kind::Server, Kind::ServerGroup]
        .into_iter()
        .filter(|&kind| left_out(kind))
        .count();
    let assumed =
        coverage.assume_complete && coverage.is_listed(kind) && !coverage.lacks_page(kind);
    coverage.is_exhaustive(kind) || assumed || left_out(kind) && snapshot.empty_lists >= missing
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    nodes: NodesByServer<'a>,
    /// By `KopsInstanceGroup`, which is empty on the oldest servers.
    servers: HashMap<&'a str, Vec<&'a Server>>,
    without_metadata: Vec<&'a Server>,
    /// By the label `kops.k8s.io/instancegroup`.
    labelled_nodes: HashMap<&'a str, Vec<&'a Node>>,
}

impl<'a> Builder<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        let (mut servers, mut without_metadata) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let present = snapshot
            .kops
            .servers
            .values()
            .filter(|it| !matches!(&*it.status, "DELETED" | "SOFT_DELETED"));
        for server in present {
            // The client prints an unreachable server's missing metadata as empty.
            match server
                .metadata
                .as_ref()
                .filter(|it| server.status != "UNKNOWN" || !it.cluster.is_empty())
            {
                Some(metadata) => servers
                    .entry(metadata.instance_group.as_str())
                    .or_default()
                    .push(server),
                None => without_metadata.push(server),
            }
        }
        let mut labelled_nodes: HashMap<_, Vec<_>> = HashMap::new();
        for node in snapshot.nodes.values() {
            if let Some(group) = &node.kops_group {
                labelled_nodes.entry(group.as_str()).or_default().push(node);
            }
        }
        Self {
            snapshot,
            nodes: NodesByServer::new(snapshot),
            servers,
            without_metadata,
            labelled_nodes,
        }
    }

    fn build(&self, spec: &'a InstanceGroup) -> KopsGroup<'a> {
        let documents = &self.snapshot.kops;
        let only_cluster = documents
            .clusters
            .keys()
            .next()
            .filter(|_| documents.clusters.len() == 1);
        let cluster = only_cluster
            .filter(|_| spec.cluster.is_empty())
            .unwrap_or(&spec.cluster);
        let names = Names::new(spec, cluster);
        let mut built = KopsGroup {
            group: Group::new(&spec.name, Source::Kops),
            spec,
            cluster_name: cluster,
            cluster: documents.clusters.get(cluster),
            server_groups: documents
                .server_groups
                .values()
                .filter(|it| it.name == names.server_group)
                .collect(),
            names,
        };
        let mut instances: Vec<_> = self
            .servers_of(&built)
            .map(|server| self.instance(&built, server))
            .collect();
        instances.sort_by(|a, b| {
            (a.index.is_none(), a.index, &a.id).cmp(&(b.index.is_none(), b.index, &b.id))
        });
        let nodes = self
            .labelled_nodes
            .get(spec.name.as_str())
            .map_or(&[][..], Vec::as_slice);
        let gap = self
            .why_servers_are_unknown(&built)
            .or_else(|| why_servers_are_another_projects(nodes, &instances));
        let up_to_date_hint = match built.cluster {
            None => format!(
                "the input has no {}; add the output of `{}`",
                Kind::KopsCluster.label(),
                Kind::KopsCluster.command()
            ),
            Some(_) => {
                "the spec has no metadata.generation to compare the servers' with; use what `kops get` prints"
                    .into()
            }
        };

        let group = &mut built.group;
        let desired = count(instances.len()).clamp(spec.min, spec.max);
        let reached_by = ReachedBy::Instances;
        group.size = Some(Size {
            desired,
            min: Some(spec.min),
            max: Some(spec.max),
            reached_by,
        });
        group.role = &spec.role;
        group.required = match spec.role() == Role::Bastion {
            true => Requirement::new(0, "bastions have no Nodes"),
            false => Requirement::new(spec.min, "minSize"),
        };
        group.up_to_date_hint = Some(up_to_date_hint);
        group.undrained_deletion = Some(Advice {
            remedy: "Nova does not drain a node, so no pod holds this up. Read the server's events.",
            command: None,
        });
        if gap.is_some() {
            group.lack(ALL_BUT_LIMITS, gap);
        } else {
            group.adopt(instances);
            let joined: HashSet<&str> = group.nodes().map(|node| node.name.as_str()).collect();
            let orphans = nodes
                .iter()
                .map(|node| node.name.as_str())
                .filter(|name| !joined.contains(name))
                .collect();
            built.group.remarks = self.remarks(&built);
            built.group.remarks.extend(orphan_nodes(orphans, "server"));
        }
        built
    }

    fn servers_of(&self, built: &KopsGroup) -> impl Iterator<Item = &'a Server> {
        let in_cluster = |server: &Server| {
            server
                .metadata
                .as_ref()
                .is_some_and(|metadata| metadata.cluster == built.cluster_name)
        };
        let filed = |key: &str| self.servers.get(key).into_iter().flatten().copied();
        let by_key = filed(&built.spec.name).filter(move |server| in_cluster(server));
        let is_named = |server: &Server| built.names.indices(server).iter().any(Option::is_some);
        by_key.chain(filed("").filter(move |server| in_cluster(server) && is_named(server)))
    }

    fn instance(&self, built: &KopsGroup<'a>, server: &'a Server) -> Instance<'a> {
        let node = self.nodes.get(&server.id);
        let state = match server.status.as_str() {
            _ if server.task_state == "deleting" => State::Deleting,
            "BUILD" => State::Creating,
            "ERROR" if node.is_none() => State::Creating,
            "SHUTOFF" | "SUSPENDED" | "PAUSED" | "SHELVED" | "SHELVED_OFFLOADED" => State::Stopped,
            _ => State::Running,
        };
        let zone = Some(server.zone.as_str()).filter(|zone| !zone.is_empty());
        let error = (server.status == "ERROR").then(|| Failure {
            zone: zone.map(String::from),
            ..failure(server, state)
        });
        let is_sound = error.is_none() && node.is_none_or(|node| !node.kops_needs_update);
        let up_to_date = match &server.metadata {
            Some(metadata) if is_sound => is_up_to_date(built, metadata),
            _ => Some(false),
        };
        Instance {
            id: provider_id(&server.id).into(),
            name: server.name.as_str().into(),
            server_id: Some(&server.id),
            index: built.names.index(server),
            state,
            since: server.created.0.filter(|_| state == State::Creating),
            error: error.map(Box::new),
            node,
            up_to_date,
            zone,
            ..Instance::default()
        }
    }

    fn why_servers_are_unknown(&self, built: &KopsGroup) -> Option<String> {
        let coverage = &self.snapshot.coverage;
        let rerun = |why: String| {
            Some(format!(
                "{why}; add the output of `{}`",
                Kind::Server.command()
            ))
        };
        let members = || {
            built
                .server_groups
                .iter()
                .filter_map(|group| group.members.as_ref())
                .flatten()
        };
        let knows_members = !built.server_groups.is_empty()
            && built.server_groups.iter().all(|it| it.members.is_some());
        let unlisted_member = members().find(|id| !self.snapshot.kops.servers.contains_key(*id));
        let may_be_own = |server: &&&Server| {
            !knows_members || server.status != "UNKNOWN" || members().any(|id| *id == server.id)
        };

        if let Some(cluster) = built.cluster
            && !cluster.cloud_provider.is_empty()
            && !cluster.cloud_provider.eq_ignore_ascii_case("openstack")
        {
            return Some(format!(
                "its cluster is on {}, and only OpenStack is read",
                cluster.cloud_provider
            ));
        }
        if built.cluster_name.is_empty() {
            return Some(format!(
                "its cluster is unknown; add the output of `{}`",
                Kind::KopsCluster.command()
            ));
        }
        if let Some(doubt) = coverage.doubt(Kind::Server, None) {
            return Some(doubt);
        }
        if coverage.lacks_page(Kind::Server) {
            return rerun("a page of the Nova servers is missing".into());
        }
        if !is_listed(self.snapshot, Kind::Server) {
            return rerun("its servers are unknown, as the input has no list of them".into());
        }
        if let Some(id) = unlisted_member {
            return rerun(format!(
                "server {id} is in its server group, but not in the input"
            ));
        }
        rerun(format!(
            "the input does not show the metadata of server {}",
            self.without_metadata.iter().find(may_be_own)?.id
        ))
    }

    fn remarks(&self, built: &KopsGroup) -> Vec<Finding> {
        let name = &built.names.server_group;
        let server_group = match built.server_groups[..] {
            [] => return Vec::new(),
            [server_group] => server_group,
            ref several => {
                let finding = Finding::warning(
                    Code::ServerGroupProblem,
                    format!("{} server groups are called {name}", several.len()),
                );
                return vec![
                    finding
                        .details(several.iter().map(|it| &it.id))
                        .remedy("Delete all but the one in use."),
                ];
            }
        };
        let (actual, wanted) = (server_group.policy(), &built.spec.policy);
        let mut remarks = Vec::new();
        if actual != wanted {
            let message = format!(
                "server group {name} has the policy {actual}, not {wanted}; Nova cannot change it"
            );
            remarks.push(
                Finding::warning(Code::ServerGroupProblem, message)
                    .remedy("Move the servers to a new instance group."),
            );
        }
        if matches!(actual, "anti-affinity" | "affinity")
            && built
                .group
                .failures
                .iter()
                .any(|it| it.class() == Class::Capacity)
        {
            let message = format!(
                "server group {name} has the policy {actual}, which may rule out every host left"
            );
            let remedy =
                format!("Add hosts, shrink the group, or move to a group with soft-{actual}.");
            remarks.push(Finding::warning(Code::AffinityExhausted, message).remedy(remedy));
        }
        let own: HashSet<_> = built
            .group
            .instances
            .iter()
            .filter_map(|it| it.server_id)
            .collect();
        let foreign: Vec<_> = server_group
            .members
            .iter()
            .flatten()
            .filter(|id| !own.contains(id.as_str()))
            .collect();
        let message = format!(
            "server group {name} has {} that this group does not count",
            counted(foreign.len(), "member")
        );
        remarks.extend(
            Finding::info(Code::ForeignServers, message)
                .details(foreign)
                .if_any(),
        );
        remarks
    }
}

/// Ready Nodes have servers somewhere. If none of them is in this list, it is another project's, or one page.
fn why_servers_are_another_projects(nodes: &[&Node], instances: &[Instance]) -> Option<String> {
    let ready = nodes.iter().find(|node| node.ready)?;
    if instances
        .iter()
        .any(|instance| instance.node.is_some_and(|node| node.ready))
    {
        return None;
    }
    Some(format!(
        "it has Ready Nodes, such as {}, but none is a listed server's; check the project, and add the output of `{}`",
        ready.name,
        Kind::Server.command()
    ))
}

/// Whether a server was created from this generation of a spec. A spec without one is either unedited,
/// and its servers then say 0, or was written by hand.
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

fn failure(server: &Server, state: State) -> Failure {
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
        State::Creating => "Create",
        State::Deleting => "Delete",
        _ => "Update",
    };
    let time = fault.and_then(|fault| fault.created.0).or(server.created.0);
    let failure = Failure::new(
        &server.name,
        operation,
        fault.map_or_else(hint, |it| it.message.clone()),
        time,
    );
    Failure {
        provider_id: provider_id(&server.id),
        ..failure
    }
}
