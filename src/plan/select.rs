//! Finds the groups that a request applies to, and the machines that it names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Change, PlanRequest, Refusal, Task};
use crate::model::{Group, MachineRow};
use crate::text::some_names;

/// A group, with what its source says about planning it.
pub struct Candidate<'a> {
    pub group: &'a Group<'a>,
    /// The reason why the group can never be planned, if there is one.
    pub exclusion: Option<&'static str>,
    /// Whether `--node-group-auto-discovery` selects the group.
    pub is_discovered: bool,
    /// `--delete` also accepts this prefix followed by a machine's index.
    pub id_prefix: Option<String>,
}

impl<'a> Candidate<'a> {
    /// Describes a group about which its source has nothing to add.
    pub fn of(group: &'a Group<'a>) -> Self {
        Self {
            group,
            exclusion: None,
            is_discovered: false,
            id_prefix: None,
        }
    }
}

/// A name that was given to `--delete`. `id` is what it is looked up by: the name itself, or another id that a planner
/// derives from the Node of that name.
pub struct DeleteTarget<'a> {
    pub name: &'a str,
    pub id: &'a str,
    pub is_node: bool,
}

/// Returns a task for each selected group, with the group's position in `candidates`.
pub fn tasks<'a>(
    candidates: &[&Candidate<'a>],
    request: &'a PlanRequest,
    targets: &[DeleteTarget],
) -> Result<Vec<(usize, Task<'a>)>, Refusal> {
    let mut chosen = find_targets(candidates, targets)?;
    if !matches!(request.change, Change::Delete(_)) {
        for (position, candidate) in candidates.iter().enumerate() {
            if request.group.is_some() || exclusion(candidate, request).is_none() {
                chosen.insert(position, Vec::new());
            }
        }
    }
    if matches!(request.change, Change::Size(_) | Change::By(_)) && chosen.len() != 1 {
        if chosen.is_empty() {
            return Err(
                "the input has no group that can be planned; `plan` skips control planes, and \
                 groups that your --nodes or --node-group-auto-discovery does not select"
                    .to_owned()
                    .into(),
            );
        }
        let names = some_names(
            chosen
                .keys()
                .map(|&position| candidates[position].group.name.as_str()),
        );
        return Err(format!("choose a group with -g: {names}").into());
    }
    let mut tasks = Vec::new();
    for (position, targets) in chosen {
        let candidate = candidates[position];
        if let Some(reason) = exclusion(candidate, request) {
            return Err(format!("{}: {reason}", candidate.group.name).into());
        }
        tasks.push((position, Task::new(request, candidate.group, targets)));
    }
    Ok(tasks)
}

/// Returns the reason why this group may not be planned, if there is one.
fn exclusion(candidate: &Candidate, request: &PlanRequest) -> Option<&'static str> {
    if candidate.exclusion.is_some() {
        return candidate.exclusion;
    }
    if request.is_for_any_group()
        || candidate.is_discovered
        || request.spec_of(candidate.group).is_some()
    {
        return None;
    }
    Some(
        "neither --nodes nor --node-group-auto-discovery selects this group (discovery selects \
         only groups that have a max_node_count)",
    )
}

/// Normalizes a name, a UUID or a provider ID, so that letter case and the region in a provider ID do not matter.
fn key_of(id: &str) -> String {
    let id = id.to_ascii_lowercase();
    match id.rsplit_once('/') {
        Some((_, last)) if id.contains("://") && last.parse::<u32>().is_err() => last.to_owned(),
        _ => id,
    }
}

/// Finds each target among the groups' machines. What the user typed is never passed to the provider, because a
/// provider that does not recognize a name may delete another machine instead.
fn find_targets<'a>(
    candidates: &[&Candidate<'a>],
    targets: &[DeleteTarget],
) -> Result<BTreeMap<usize, Vec<MachineRow<'a>>>, Refusal> {
    let mut found: BTreeMap<usize, Vec<MachineRow>> = BTreeMap::new();
    if targets.is_empty() {
        return Ok(found);
    }
    let mut places: HashMap<String, BTreeSet<(usize, usize)>> = HashMap::new();
    for (group, candidate) in candidates.iter().enumerate() {
        for (position, member) in candidate.group.members.iter().enumerate() {
            let Some(machine) = member.as_machine_row() else {
                continue;
            };
            let mut ids = vec![machine.id.to_string()];
            ids.extend(machine.server_id.map(String::from));
            ids.extend(machine.node.map(|node| node.name.clone()));
            if let (Some(prefix), Some(index)) = (&candidate.id_prefix, machine.index) {
                ids.push(format!("{prefix}{index}"));
            }
            for id in ids.iter().filter(|id| !id.is_empty()) {
                places
                    .entry(key_of(id))
                    .or_default()
                    .insert((group, position));
            }
        }
    }
    let mut taken = HashSet::new();
    for target in targets {
        let matches: Vec<_> = places
            .get(&key_of(target.id))
            .into_iter()
            .flatten()
            .copied()
            .collect();
        let (group, position) = match matches[..] {
            [] => return Err(not_found(candidates, target)),
            [place] => place,
            _ => {
                return Err(format!(
                    "{:?} is ambiguous: it matches several machines",
                    target.name
                )
                .into());
            }
        };
        if taken.insert((group, position)) {
            found
                .entry(group)
                .or_default()
                .extend(candidates[group].group.members[position].as_machine_row());
        }
    }
    Ok(found)
}

fn not_found(candidates: &[&Candidate], target: &DeleteTarget) -> Refusal {
    let (name, id) = (target.name, key_of(target.id));
    for candidate in candidates {
        let group = candidate.group;
        if let Some(prefix) = &candidate.id_prefix
            && let Some(index) = id.strip_prefix(&prefix.to_ascii_lowercase())
        {
            let reason = incomplete(group).unwrap_or_else(|| {
                format!(
                    "{name:?} refers to this group, but no machine in the group has the index \
                     {index}"
                )
            });
            return Refusal {
                group: Some(group.name.clone()),
                reason,
            };
        }
    }
    for candidate in candidates {
        if let Some(reason) = incomplete(candidate.group) {
            return format!("{}: {reason}", candidate.group.name).into();
        }
    }
    let groups = some_names(
        candidates
            .iter()
            .map(|candidate| candidate.group.name.as_str()),
    );
    if target.is_node {
        return format!("Node {name} is not a member of {groups}").into();
    }
    format!(
        "{name:?} is not a member of {groups}: it matches no Node, instance id or server UUID there"
    )
    .into()
}

/// Returns the reason to refuse a plan if the group's input is incomplete.
pub fn incomplete(group: &Group) -> Option<String> {
    let missing = group.missing_inputs.first()?;
    Some(format!("the input is incomplete: {}", missing.gap.reason))
}
