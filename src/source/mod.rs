//! The systems that own node groups. Each decodes its documents into records, and later gathers the
//! records into groups that the shared rules understand.

pub mod deckhouse;
mod decoders;
pub mod kops;
pub mod magnum;
mod meta;
mod node;
mod openstack;
pub mod plan;
mod quantity;
pub mod stored;
pub mod vsphere;

use std::collections::{BTreeMap, BTreeSet};

pub use decoders::{Decoder, decoder_by_keys, decoder_of, telling_key};
pub use node::holds_secret;

use crate::group::{Facet, Group, Source};
use crate::kind::Kind;
use crate::plan::StaticSpec;
use crate::snapshot::{Broken, Presence, Snapshot, StatusMap};
use crate::time::Time;

/// A group with what only its source knows, which planning needs.
pub enum Resolved<'a> {
    Magnum(magnum::MagnumGroup<'a>),
    Kops(kops::KopsGroup<'a>),
    Vsphere(vsphere::VsphereGroup<'a>),
    Plain(Group<'a>),
}

impl<'a> Resolved<'a> {
    pub fn group(&self) -> &Group<'a> {
        match self {
            Self::Magnum(it) => &it.group,
            Self::Kops(it) => &it.group,
            Self::Vsphere(it) => &it.group,
            Self::Plain(group) => group,
        }
    }

    fn into_group(self) -> Group<'a> {
        match self {
            Self::Magnum(it) => it.group,
            Self::Kops(it) => it.group,
            Self::Vsphere(it) => it.group,
            Self::Plain(group) => group,
        }
    }
}

/// Every group in the snapshot, sorted by name.
pub fn resolve<'a>(snapshot: &'a Snapshot, specs: &[StaticSpec], now: Time) -> Vec<Resolved<'a>> {
    let mut all: Vec<_> = deckhouse::groups(snapshot)
        .into_iter()
        .map(Resolved::Plain)
        .collect();
    all.extend(
        magnum::groups(snapshot, now)
            .into_iter()
            .map(Resolved::Magnum),
    );
    all.extend(kops::groups(snapshot).into_iter().map(Resolved::Kops));
    all.extend(
        vsphere::groups(snapshot, specs)
            .into_iter()
            .map(Resolved::Vsphere),
    );
    let unaccounted = unaccounted(snapshot, &all);
    all.extend(unaccounted.into_iter().map(Resolved::Plain));
    all.sort_by_cached_key(|it| (it.group().name.clone(), it.group().source));
    all
}

pub fn groups(snapshot: &Snapshot, now: Time) -> Vec<Group<'_>> {
    resolve(snapshot, &[], now)
        .into_iter()
        .map(Resolved::into_group)
        .collect()
}

/// Groups known only by an undecodable object, or by a stored status that the input says nothing about.
fn unaccounted<'a>(snapshot: &'a Snapshot, found: &[Resolved]) -> Vec<Group<'a>> {
    let mut groups = BTreeMap::new();
    let is_group =
        |broken: &&Broken| matches!(broken.kind, Some(Kind::NodeGroup | Kind::InstanceGroup));
    for broken in snapshot.all_broken().filter(is_group) {
        groups.extend(
            broken
                .owners
                .iter()
                .map(|(source, name)| ((*source, name), broken.message.clone())),
        );
    }
    for map in without_group(snapshot, found.iter().map(Resolved::group))
        .filter(|map| !is_exhaustive(snapshot, map.source))
    {
        let reason = snapshot
            .coverage
            .doubt(defining_kind(map.source), Some("it has a stored status"));
        let reason =
            reason.unwrap_or_else(|| "it has a stored status, but is not in the input".into());
        groups.entry((map.source, &map.group)).or_insert(reason);
    }
    let unknown_group = |((source, name), reason): ((Source, &String), String)| {
        let mut group = Group::new(name, source);
        group.status_map = snapshot
            .status_maps
            .get(&(source, name.clone()))
            .map(|map| &**map);
        group.lack(Facet::ALL, reason);
        group
    };
    groups.into_iter().map(unknown_group).collect()
}

/// The status ConfigMaps of groups that are certainly gone.
pub fn retired<'a>(snapshot: &'a Snapshot, groups: &[Group]) -> Vec<&'a StatusMap> {
    let is_gone =
        |map: &&StatusMap| is_exhaustive(snapshot, map.source) && map.format <= stored::FORMAT;
    without_group(snapshot, groups.iter())
        .filter(is_gone)
        .collect()
}

fn without_group<'a, 'b>(
    snapshot: &'a Snapshot,
    groups: impl Iterator<Item = &'b Group<'b>>,
) -> impl Iterator<Item = &'a StatusMap> {
    let found: BTreeSet<_> = groups
        .map(|group| (group.source, group.name.as_str()))
        .collect();
    let maps = snapshot.status_maps.values().map(|map| &**map);
    maps.filter(move |map| !found.contains(&(map.source, map.group.as_str())))
}

fn defining_kind(source: Source) -> Kind {
    match source {
        Source::Deckhouse => Kind::NodeGroup,
        Source::Magnum => Kind::MagnumGroup,
        Source::Kops => Kind::InstanceGroup,
        Source::Vsphere => Kind::Node,
    }
}

/// Whether the input names every group that the source has.
fn is_exhaustive(snapshot: &Snapshot, source: Source) -> bool {
    match source {
        Source::Vsphere => snapshot.vsphere.state.is_some(),
        _ => {
            snapshot.coverage.is_exhaustive(defining_kind(source)) && snapshot.api_errors.is_empty()
        }
    }
}

/// Faults in the input that may hide whole groups, so that no group can report them.
pub fn blind_spots(snapshot: &Snapshot) -> Vec<(Option<Source>, String)> {
    let coverage = &snapshot.coverage;
    let mut spots: Vec<_> = snapshot
        .api_errors
        .iter()
        .map(openstack::describe_error)
        .collect();
    for source in [Source::Deckhouse, Source::Magnum, Source::Kops] {
        let kind = defining_kind(source);
        let missing_page = || {
            format!(
                "a page of the {} is missing; run `{}`",
                kind.label(),
                kind.command()
            )
        };
        let doubt = coverage
            .doubt(kind, None)
            .or_else(|| coverage.lacks_page(kind).then(missing_page));
        spots.extend(doubt.map(|doubt| (Some(source), doubt)));
    }
    spots
}

/// The steps that every source's groups go through last.
struct Finisher<'a> {
    snapshot: &'a Snapshot,
    broken: BTreeMap<&'a str, Vec<&'a Broken>>,
}

impl<'a> Finisher<'a> {
    fn new(snapshot: &'a Snapshot, source: Source) -> Self {
        let mut broken: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for object in snapshot.all_broken() {
            let owners = object.owners.iter().filter(|owner| owner.0 == source);
            owners.for_each(|(_, name)| broken.entry(name.as_str()).or_default().push(object));
        }
        Self { snapshot, broken }
    }

    /// `label` is the name by which the group's objects refer to it.
    fn finish(&self, group: &mut Group<'a>, label: &str) {
        let key = (group.source, group.name.clone());
        group.status_map = self.snapshot.status_maps.get(&key).map(|map| &**map);
        if let Some(map) = group.status_map.filter(|map| map.format > stored::FORMAT) {
            group.lack(
                &[],
                format!(
                    "ConfigMap {} was written by a newer nodegroup-status",
                    map.name
                ),
            );
        }
        let had_nodes = group.stored().nodes.filter(|&nodes| nodes > 0);
        let evidence = had_nodes.map(|nodes| format!("the stored status has nodes: {nodes}"));
        group.lack(
            &[Facet::Nodes],
            self.snapshot
                .coverage
                .doubt(Kind::Node, evidence.as_deref()),
        );
        for broken in self.broken.get(label).into_iter().flatten() {
            group.lack(facets_of(broken.kind, group.source), broken.message.clone());
        }
        group.failures.sort();
    }
}

fn facets_of(kind: Option<Kind>, source: Source) -> &'static [Facet] {
    match kind {
        Some(Kind::Node) if source != Source::Vsphere => &[Facet::Nodes],
        Some(Kind::McmMachine) => &[Facet::Instances],
        Some(Kind::CapiMachine) => &[Facet::Instances, Facet::Failures],
        Some(Kind::McmDeployment) => &[Facet::Desired, Facet::Failures],
        Some(Kind::CapiDeployment) => &[Facet::Desired],
        Some(Kind::ManagedNode) => &[Facet::Failures, Facet::UpToDate],
        _ => Facet::ALL,
    }
}

/// Says so when Nodes are counted as none only because nothing shows otherwise.
pub fn assumption<'a>(
    snapshot: &Snapshot,
    groups: impl IntoIterator<Item = &'a Group<'a>>,
) -> Option<String> {
    let has_instances = groups
        .into_iter()
        .any(|group| !group.instances.is_empty() && group.knows(Facet::Nodes));
    (has_instances && snapshot.coverage.presence(Kind::Node) == Presence::LeftOut).then(|| {
        format!(
            "the input has no Nodes, so none are counted; add the output of `{}`",
            Kind::Node.command()
        )
    })
}
