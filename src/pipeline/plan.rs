//! Hands each group to its source's planner, and each plan to the safety check.

use super::finalize::Finalizer;
use super::options::SourceOptions;
use super::{catalog, discover, input_errors};
use crate::apis::kubernetes::NODE_COMPARISON;
use crate::input::Catalog;
use crate::model::{Group, Node, Snapshot};
use crate::plan::select::{self, Candidate, DeleteTarget};
use crate::plan::{Change, Plan, PlanRequest, PlanResult, Planned, Refusal, Task, safety};
use crate::sources::{self, Planner, PreparedGroups, SOURCES};
use crate::text::{either, some_names};
use crate::time::Time;

pub type Planners = SourceOptions<dyn Planner>;

/// One group, and the planner that can plan it.
struct Entry<'a> {
    candidate: Candidate<'a>,
    /// The position of the group's planner, and the group's position among that planner's groups. It is None for a group
    /// that is known only from its stored status or from an object that could not be decoded.
    planner: Option<(usize, usize)>,
}

struct Planning<'a, 'p> {
    snapshot: &'a Snapshot,
    request: &'a PlanRequest,
    planners: &'a Planners,
    prepared: &'p [Box<dyn PreparedGroups<'a> + 'a>],
    /// The groups of every source that has a planner, sorted by name.
    entries: Vec<Entry<'p>>,
    now: Time,
}

/// Returns the kinds of every source, with the comparisons that show whether the files agree.
pub fn catalog(planners: &Planners) -> Catalog {
    let mut catalog = catalog::for_status(SOURCES, None);
    catalog.comparisons.push(NODE_COMPARISON);
    for (_, planner) in &planners.0 {
        catalog.comparisons.extend(planner.comparisons());
    }
    catalog
}

pub fn plan(
    snapshot: &Snapshot,
    request: &PlanRequest,
    planners: &Planners,
    now: Time,
) -> PlanResult {
    let mut prepared = Vec::new();
    let mut unaccounted = Vec::new();
    for (source, planner) in &planners.0 {
        let mut groups = planner.prepare(snapshot, request, now);
        let finalizer = Finalizer::new(snapshot, *source, now);
        for group in groups.groups_mut() {
            finalizer.finalize(group);
        }
        let found = groups.groups_mut().into_iter().map(|group| &*group);
        unaccounted.extend(finalizer.unaccounted_groups(found));
        prepared.push(groups);
    }
    let planning = Planning {
        snapshot,
        request,
        planners,
        entries: entries(&prepared, &unaccounted),
        now,
        prepared: &prepared,
    };
    let mut result = planning.plan_all().unwrap_or_else(|refusal| PlanResult {
        plans: Vec::new(),
        refusals: vec![refusal],
    });
    if !result.refusals.is_empty() {
        result.plans.clear();
    }
    result
}

fn entries<'p>(
    prepared: &'p [Box<dyn PreparedGroups<'_> + '_>],
    unaccounted: &'p [Group<'p>],
) -> Vec<Entry<'p>> {
    let mut entries = Vec::new();
    for (planner, groups) in prepared.iter().enumerate() {
        for (position, candidate) in groups.candidates().into_iter().enumerate() {
            entries.push(Entry {
                candidate,
                planner: Some((planner, position)),
            });
        }
    }
    for group in unaccounted {
        entries.push(Entry {
            candidate: Candidate::of(group),
            planner: None,
        });
    }
    entries.sort_by(|one, other| one.group().name.cmp(&other.group().name));
    entries
}

impl<'a> Entry<'a> {
    fn group(&self) -> &'a Group<'a> {
        self.candidate.group
    }
}

impl<'p> Planning<'_, 'p> {
    fn plan_all(&self) -> Result<PlanResult, Refusal> {
        let Self {
            snapshot, request, ..
        } = *self;
        if let Some(contradiction) = snapshot.contradictions.first() {
            return Err(format!(
                "the input contradicts itself: {contradiction}. Remove the outdated one from \
                 the input"
            )
            .into());
        }
        let named = self.named_entries()?;
        let candidates: Vec<&Candidate> = named.iter().map(|entry| &entry.candidate).collect();
        let tasks = select::tasks(&candidates, request, &self.delete_targets())?;
        let tasks: Vec<(&Entry, &Task)> = tasks
            .iter()
            .map(|(position, task)| (named[*position], task))
            .collect();

        let mut result = PlanResult::default();
        for (group, planned) in self.run_planners(&tasks) {
            match planned {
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
            for groups in self.prepared {
                result.plans.extend(groups.plans_without_group());
            }
        }
        Ok(result)
    }

    /// Returns a checked plan or a refusal for each task, in the order of the groups' names.
    fn run_planners(&self, tasks: &[(&Entry<'p>, &Task)]) -> Vec<(&'p Group<'p>, Planned<Plan>)> {
        let mut outcomes = Vec::new();
        let mut batches = vec![(Vec::new(), Vec::new()); self.prepared.len()];
        for &(entry, task) in tasks {
            let group = entry.group();
            match (select::incomplete(group), entry.planner) {
                (None, Some((planner, position))) => {
                    let (groups, batch) = &mut batches[planner];
                    groups.push(group);
                    batch.push((position, task));
                }
                (Some(reason), _) => outcomes.push((group, Err(reason))),
                (None, None) => outcomes.push((group, Err(self.why_not_plannable(&[])))),
            }
        }
        for (prepared, (groups, batch)) in self.prepared.iter().zip(batches) {
            for (position, (planned, fitness_rules)) in
                prepared.plan(&batch).into_iter().enumerate()
            {
                let (group, (_, task)) = (groups[position], batch[position]);
                outcomes.push((
                    group,
                    planned.and_then(|plan| safety::check(plan, group, task, fitness_rules)),
                ));
            }
        }
        outcomes.sort_by(|(one, _), (other, _)| one.name.cmp(&other.name));
        outcomes
    }

    fn has_planner(&self, source_name: &str) -> bool {
        self.planners
            .0
            .iter()
            .any(|(source, _)| source.name() == source_name)
    }

    fn delete_targets(&self) -> Vec<DeleteTarget<'_>> {
        let Change::Delete(names) = &self.request.change else {
            return Vec::new();
        };
        let mut targets = Vec::new();
        for name in names {
            let node = self.snapshot.get::<Node>(name);
            let mut planners = self.planners.0.iter();
            let other_id = planners.find_map(|(_, planner)| planner.id_meant_by(node?));
            targets.push(DeleteTarget {
                name,
                id: other_id.unwrap_or(name),
                is_node: node.is_some(),
            });
        }
        targets
    }

    /// Returns the group that `-g` names, or else every group that can be planned.
    fn named_entries(&self) -> Result<Vec<&Entry<'p>>, String> {
        let request = self.request;
        let is_plannable = |name| {
            self.entries
                .iter()
                .any(|entry| entry.group().is_called(name))
        };
        for spec in &request.specs {
            if !is_plannable(&spec.name) && self.any_groups(Some(&spec.name)).is_empty() {
                return Err(format!("--nodes: {}", self.no_such_group(&spec.name)));
            }
        }
        let mut plannable: Vec<&Entry> = self.entries.iter().collect();
        if let Some(name) = &request.group {
            plannable.retain(|entry| entry.group().is_called(name));
            if plannable.is_empty() && self.any_groups(Some(name)).is_empty() {
                return Err(self.no_such_group(name));
            }
        }
        if let Some(name) = &request.group
            && plannable.len() > 1
        {
            let names = some_names(plannable.iter().map(|entry| entry.group().name.as_str()));
            return Err(format!(
                "{name:?} is ambiguous: it matches the groups {names}"
            ));
        }
        for error in input_errors::of_sources(&sources::with_hook(), self.snapshot) {
            let may_hide_a_named_group = match request.group {
                Some(_) => plannable
                    .iter()
                    .any(|entry| error.sources.contains(&entry.group().source)),
                None => error.sources.iter().any(|source| self.has_planner(source)),
            };
            if may_hide_a_named_group {
                return Err(format!("the input is incomplete: {}", error.gap));
            }
        }
        let has_requests =
            request.group.is_none() && self.prepared.iter().any(|groups| groups.has_requests());
        if plannable.is_empty() && !has_requests {
            return Err(self.why_not_plannable(&self.any_groups(request.group.as_deref())));
        }
        Ok(plannable)
    }

    /// Returns the groups of every source, or those that have this name. Only the reason for a refusal needs them.
    fn any_groups(&self, name: Option<&str>) -> Vec<Group<'_>> {
        let mut groups = discover::groups(SOURCES, self.snapshot, self.now);
        groups.retain(|group| name.is_none_or(|name| group.is_called(name)));
        groups
    }

    fn why_not_plannable(&self, groups: &[Group]) -> String {
        for group in groups {
            if let Some(advice) =
                sources::by_name(group.source).and_then(|source| source.how_to_scale())
            {
                return advice.into();
            }
        }
        let titles: Vec<&str> = self
            .planners
            .0
            .iter()
            .map(|(_, planner)| planner.title())
            .collect();
        format!("the input has no {} group", either(&titles))
    }

    fn no_such_group(&self, name: &str) -> String {
        for (_, planner) in &self.planners.0 {
            if let Some(reason) = planner.why_not_a_group(self.snapshot, name) {
                return reason;
            }
        }
        match input_errors::of_sources(&sources::with_hook(), self.snapshot).first() {
            Some(error) => format!("the input has no group {name:?}; {}", error.gap),
            None => format!("the input has no group {name:?}"),
        }
    }
}
