//! Hands each group to its source's planner, and each plan to the safety check.

use std::collections::HashSet;

use super::finalize::Finalizer;
use super::kops::plan::Microversion;
use super::magnum::plan::Discovery;
use super::vsphere::{ManagedNode, SizeLimits};
use super::{deckhouse, kops, magnum, vsphere};
use crate::apis::kubernetes::{NODE, NODE_COMPARISON};
use crate::input::Catalog;
use crate::model::{Group, InputError, Node, Snapshot};
use crate::plan::safety;
use crate::plan::select::{self, Candidate, DeleteTarget};
use crate::plan::working::FitnessRules;
use crate::plan::{Change, PlanRequest, PlanResult, Refusal};
use crate::text::some_names;
use crate::time::Time;

const DECKHOUSE: &str = "Deckhouse scales its own groups; \
    change the NodeGroup's spec.cloudInstances.minPerZone and maxPerZone, or spec.staticInstances.count";

/// The options that only one source reads.
pub struct Options {
    pub discovery: Vec<Discovery>,
    pub compute_api_version: Option<Microversion>,
    pub managed_node_limits: SizeLimits,
}

/// A group with what only its source knows, which planning needs.
enum Resolved<'a> {
    Magnum(magnum::MagnumGroup<'a>),
    Kops(kops::KopsGroup<'a>),
    Vsphere(vsphere::VsphereGroup<'a>),
    /// Its source has no planner, or the input says too little about it.
    Plain(Group<'a>),
}

impl<'a> Resolved<'a> {
    fn group(&self) -> &Group<'a> {
        match self {
            Self::Magnum(magnum) => &magnum.group,
            Self::Kops(kops) => &kops.group,
            Self::Vsphere(vsphere) => &vsphere.group,
            Self::Plain(group) => group,
        }
    }
}

/// The kinds of every source, with the comparisons that show whether the files agree.
pub fn catalog() -> Catalog {
    let mut catalog = super::catalog(super::SOURCES, None);
    catalog.comparisons.push(NODE_COMPARISON);
    for source in super::SOURCES {
        catalog.comparisons.extend(source.comparisons);
    }
    catalog
}

fn has_planner(source: &str) -> bool {
    [magnum::SOURCE.name, kops::SOURCE.name, vsphere::SOURCE.name].contains(&source)
}

/// `groups` is every group, of which those that a planner knows are built again with what it needs.
fn resolve<'a>(
    snapshot: &'a Snapshot,
    groups: Vec<Group<'a>>,
    request: &PlanRequest,
    now: Time,
) -> Vec<Resolved<'a>> {
    let mut all = Vec::new();
    let finalizer = Finalizer::new(snapshot, &magnum::SOURCE, now);
    for mut magnum in magnum::resolve(snapshot, now) {
        finalizer.finalize(&mut magnum.group);
        all.push(Resolved::Magnum(magnum));
    }
    let finalizer = Finalizer::new(snapshot, &kops::SOURCE, now);
    for mut kops in kops::resolve(snapshot) {
        finalizer.finalize(&mut kops.group);
        all.push(Resolved::Kops(kops));
    }
    let finalizer = Finalizer::new(snapshot, &vsphere::SOURCE, now);
    for mut vsphere in vsphere::resolve(snapshot, &request.specs) {
        finalizer.finalize(&mut vsphere.group);
        all.push(Resolved::Vsphere(vsphere));
    }
    let known: HashSet<_> = all
        .iter()
        .map(Resolved::group)
        .map(|group| (group.source, group.name.clone()))
        .collect();
    all.extend(
        groups
            .into_iter()
            .filter(|group| !known.contains(&(group.source, group.name.clone())))
            .map(Resolved::Plain),
    );
    all.sort_by(|one, other| one.group().name.cmp(&other.group().name));
    all
}

pub fn plan(
    snapshot: &Snapshot,
    request: &PlanRequest,
    options: &Options,
    now: Time,
) -> PlanResult {
    let groups = resolve(
        snapshot,
        super::groups(super::SOURCES, snapshot, now),
        request,
        now,
    );
    let mut result = match plan_groups(snapshot, &groups, request, options) {
        Ok(result) => result,
        Err(refusal) => PlanResult {
            plans: Vec::new(),
            refusals: vec![refusal],
        },
    };
    if !result.refusals.is_empty() {
        result.plans.clear();
    }
    result
}

fn plan_groups(
    snapshot: &Snapshot,
    groups: &[Resolved],
    request: &PlanRequest,
    options: &Options,
) -> Result<PlanResult, Refusal> {
    if let Some(contradiction) = snapshot.contradictions.first() {
        return Err(format!(
            "the input contradicts itself: {contradiction}. Give only the current one"
        )
        .into());
    }
    let named = named_groups(snapshot, groups, request)?;
    let candidates: Vec<Candidate> = named
        .iter()
        .map(|resolved| candidate(snapshot, resolved, options))
        .collect();
    let candidates: Vec<&Candidate> = candidates.iter().collect();
    let tasks = select::tasks(&candidates, request, &targets(snapshot, request))?;

    let mut result = PlanResult::default();
    let mut kops_planner = kops::plan::Planner::new(snapshot, options.compute_api_version);
    let mut vsphere_planner = vsphere::plan::Planner::new(snapshot, options.managed_node_limits);
    for (position, task) in tasks {
        let group = named[position].group();
        let mut fitness_rules = FitnessRules::of_task(&task, snapshot, &NODE);
        let planned = match (select::incomplete(group), named[position]) {
            (Some(reason), _) => Err(reason),
            (None, Resolved::Magnum(magnum)) => magnum::plan::plan(snapshot, magnum, &task),
            (None, Resolved::Kops(kops)) => {
                fitness_rules = kops_planner.fitness_rules(kops);
                kops_planner.plan(kops, &task)
            }
            (None, Resolved::Vsphere(vsphere)) => vsphere_planner.plan(vsphere, &task),
            (None, Resolved::Plain(_)) => Err(DECKHOUSE.into()),
        };
        match planned.and_then(|plan| safety::check(plan, group, &task, fitness_rules)) {
            Ok(plan) => result.plans.push(plan),
            Err(reason) => result.refusals.push(Refusal {
                group: Some(group.name.clone()),
                reason,
            }),
        }
    }
    safety::etcd_keeps_its_quorum(&result.plans, snapshot.all::<Node>())?;
    if request.group.is_none()
        && matches!(request.change, Change::Reconcile)
        && request.is_for_any_group()
    {
        let own = groups
            .iter()
            .map(Resolved::group)
            .filter(|group| group.source == vsphere::SOURCE.name);
        let names: HashSet<&str> = own.map(|group| group.name.as_str()).collect();
        result
            .plans
            .extend(vsphere::plan::requests_without_group(snapshot, &names));
    }
    Ok(result)
}

fn candidate<'a>(
    snapshot: &Snapshot,
    resolved: &'a Resolved<'a>,
    options: &Options,
) -> Candidate<'a> {
    match resolved {
        Resolved::Magnum(magnum) => magnum::plan::candidate(magnum, &options.discovery),
        Resolved::Kops(kops) => kops::plan::candidate(snapshot, kops),
        Resolved::Vsphere(_) | Resolved::Plain(_) => Candidate {
            group: resolved.group(),
            exclusion: None,
            is_discovered: false,
            id_prefix: None,
        },
    }
}

fn targets<'a>(snapshot: &'a Snapshot, request: &'a PlanRequest) -> Vec<DeleteTarget<'a>> {
    let Change::Delete(names) = &request.change else {
        return Vec::new();
    };
    let mut targets = Vec::new();
    for name in names {
        let node = snapshot.get::<Node>(name);
        let id = node
            .filter(|node| magnum::is_stand_in(node))
            .map_or(name, |node| &node.provider_id);
        targets.push(DeleteTarget {
            name,
            id,
            is_node: node.is_some(),
        });
    }
    targets
}

/// The group of `-g`, or else every group that can be planned.
fn named_groups<'a, 'g>(
    snapshot: &Snapshot,
    groups: &'a [Resolved<'g>],
    request: &PlanRequest,
) -> Result<Vec<&'a Resolved<'g>>, String> {
    for spec in &request.specs {
        if !groups
            .iter()
            .any(|resolved| resolved.group().is_called(&spec.name))
        {
            return Err(format!("--nodes: {}", no_such_group(snapshot, &spec.name)));
        }
    }
    let mut named: Vec<&Resolved> = groups.iter().collect();
    if let Some(name) = &request.group {
        named.retain(|resolved| resolved.group().is_called(name));
        if named.is_empty() {
            return Err(no_such_group(snapshot, name));
        }
    }
    let is_deckhouse = named
        .iter()
        .any(|resolved| resolved.group().source == deckhouse::SOURCE.name);
    named.retain(|resolved| has_planner(resolved.group().source));
    if let (Some(name), [_, _, ..]) = (&request.group, &named[..]) {
        let names = some_names(named.iter().map(|resolved| resolved.group().name.as_str()));
        return Err(format!("{name:?} is ambiguous: {names}"));
    }
    for InputError { sources, gap } in super::input_errors(&super::with_hook(), snapshot) {
        let matters = match request.group {
            Some(_) => named
                .iter()
                .any(|resolved| sources.contains(&resolved.group().source)),
            None => sources.iter().any(|source| has_planner(source)),
        };
        if matters {
            return Err(format!("the input is incomplete: {gap}"));
        }
    }
    if named.is_empty() && (request.group.is_some() || snapshot.only::<ManagedNode>().is_none()) {
        return Err(if is_deckhouse {
            DECKHOUSE
        } else {
            "the input has no Magnum, kOps or vSphere group"
        }
        .into());
    }
    Ok(named)
}

fn no_such_group(snapshot: &Snapshot, name: &str) -> String {
    if magnum::names_master_group(snapshot, name) {
        return format!("{name} has the role master, and a control plane is never scaled");
    }
    match super::input_errors(&super::with_hook(), snapshot).first() {
        Some(error) => format!("the input has no group {name:?}; {}", error.gap.reason),
        None => format!("the input has no group {name:?}"),
    }
}
