//! Which kinds to list, and in what order.
//!
//! The lists are not taken at the same instant, so owners are listed before the objects that they own. A group that is
//! created between two lists is then left out, and never appears without its Nodes.

use super::selection::Selection;
use crate::apis::collection::ListQuery;
use crate::apis::kubernetes::{NODE, STATUS_MAP};
use crate::cluster::{State, Store, Subscription, is_limited_by_namespace};
use crate::model::Kind;
use crate::pipeline::{self, catalog};
use crate::sources::{SOURCES, Source};

/// What the user has asked for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The groups to limit the lists to. If it is empty, all groups are read.
    pub groups: &'a [String],
    pub has_other_clients: bool,
    pub has_namespace: bool,
    /// The kinds that must not be listed.
    pub withheld: &'a [&'static Kind],
}

/// The subscriptions that a snapshot is made of. An outline grows as the store's lists finish.
#[derive(Default)]
pub struct Outline {
    pub subscriptions: Vec<Subscription>,
    /// The subscriptions that only show whether a source is in use.
    pub probes: Vec<Subscription>,
    pub selection: Selection,
    /// The lists that the store is still working on.
    pub step: Step,
    /// The kinds that would be listed, if the user had not withheld them.
    pub withheld: Vec<&'static Kind>,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Step {
    #[default]
    Groups,
    Members,
    Done,
}

impl Outline {
    pub fn of(store: &Store, request: Request) -> Self {
        let mut outline = Self::default();
        for source in SOURCES {
            if let Some(kind) = source.inputs().group_kind_in_cluster() {
                outline.add(Subscription::all(kind));
                outline
                    .probes
                    .extend(source.inputs().shortcuts.root_kind.map(Subscription::all));
            }
        }
        if !store.has_listed(outline.all()) {
            return outline;
        }

        // The status ConfigMaps are listed before the groups of other clients, because a ConfigMap whose group is not in
        // the snapshot gets deleted.
        let present = present_sources(store);
        let has_own_status = present
            .iter()
            .any(|source| source.hook().is_some() && !pipeline::stores_status_maps(*source));
        if request.has_other_clients || !has_own_status && !request.has_namespace {
            outline.add(Subscription::all(&STATUS_MAP));
        }
        if !store.has_listed(outline.all()) {
            return outline;
        }

        outline.step = Step::Members;
        outline.selection = Selection::new(store, &present, request.groups);
        let (evidence, node_owners): (Vec<_>, Vec<_>) =
            kinds_without_group_kind().partition(|kind| kind.is_evidence());
        let mut kinds = Vec::new();
        if !request.has_namespace
            || request.has_other_clients
            || !is_management_cluster(store, &present)
        {
            kinds.push(&NODE);
        }
        for source in present
            .iter()
            .filter(|&&source| outline.selection.includes(source))
        {
            kinds.extend(source.inputs().cluster_kinds);
        }
        (outline.withheld, kinds) = kinds
            .into_iter()
            .partition(|kind| request.withheld.contains(kind));
        for kind in kinds.into_iter().chain(evidence) {
            let query = ListQuery {
                label_selector: outline.selection.label_selector(kind),
                ..ListQuery::default()
            };
            outline.add(Subscription { kind, query });
        }
        outline
            .subscriptions
            .extend(super::evidence::first_subscriptions());
        if !store.has_listed(outline.all()) {
            return outline;
        }

        // A Node whose owner is not in the snapshot would be reported as an orphan, so these owners come after the Nodes.
        for kind in node_owners {
            outline.add(Subscription::all(kind));
        }
        if store.has_listed(outline.all()) {
            outline.step = Step::Done;
        }
        outline
    }

    fn add(&mut self, subscription: Subscription) {
        if !self.subscriptions.contains(&subscription) {
            self.subscriptions.push(subscription);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Subscription> {
        self.subscriptions.iter().chain(&self.probes)
    }
}

/// Returns the sources whose objects the cluster may have.
fn present_sources(store: &Store) -> Vec<&'static dyn Source> {
    let table_of = |kind| store.table(&Subscription::all(kind));
    // None means that the list failed.
    let has_objects = |kind| {
        table_of(kind)
            .filter(|table| !matches!(table.state, State::Failed(_)))
            .map(|table| !table.items.is_empty())
    };
    let (mut present, mut unused, mut has_any_group) = (Vec::new(), Vec::new(), false);
    for &source in SOURCES {
        let Some(kind) = source.inputs().group_kind_in_cluster() else {
            continue;
        };
        let has_root = source.inputs().shortcuts.root_kind.and_then(has_objects);
        let is_present = match table_of(kind).map(|table| &table.state) {
            Some(State::Failed(error)) => source.hook().is_some() || !error.is_forbidden(),
            Some(State::NotServed) => has_root == Some(true),
            _ => true,
        };
        if is_present {
            present.push(source);
        }
        has_any_group |= has_objects(kind) == Some(true);
        if has_objects(kind) == Some(false) && has_root == Some(false) {
            unused.push(source.name());
        }
    }
    // Skip the sources that are installed but unused. For example, every Deckhouse cluster serves Cluster API's kinds.
    if has_any_group {
        present.retain(|source| !unused.contains(&source.name()));
    }
    present
}

/// Whether the cluster has an API whose groups live in namespaces, and no groups of any other API. Its own Nodes then belong
/// to no namespace. With `-n` they are left out, or their group by label could be mistaken for a tenant's of the same name.
fn is_management_cluster(store: &Store, present: &[&dyn Source]) -> bool {
    let group_kinds = present
        .iter()
        .filter_map(|source| source.inputs().group_kind);
    let (in_namespaces, others): (Vec<_>, Vec<_>) =
        group_kinds.partition(|kind| is_limited_by_namespace(kind));
    let has_objects = |&kind| {
        store
            .table(&Subscription::all(kind))
            .is_some_and(|table| !table.items.is_empty())
    };
    !in_namespaces.is_empty() && !others.iter().any(has_objects)
}

/// Returns the kinds of the systems that have no object for a group. Any cluster may have these kinds.
fn kinds_without_group_kind() -> impl Iterator<Item = &'static Kind> {
    let systems = catalog::all_inputs().filter(|inputs| inputs.group_kind.is_none());
    systems.flat_map(|inputs| inputs.cluster_kinds).copied()
}
