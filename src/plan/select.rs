//! Which groups an order is for, and which of their machines it names.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::str::FromStr;

use super::{Change, Order, Planned, Task};
use crate::group::Source;
use crate::snapshot::Snapshot;
use crate::source::magnum::{id_key, id_keys, is_stand_in};
use crate::source::{self, Resolved};
use crate::text::some_names;

pub const DECKHOUSE: &str = "Deckhouse scales its own groups; \
    change the NodeGroup's spec.cloudInstances.minPerZone and maxPerZone, or spec.staticInstances.count";

/// `MIN:MAX:NAME`
#[derive(Clone)]
pub struct StaticSpec {
    pub min: u32,
    pub max: u32,
    name: String,
}

impl FromStr for StaticSpec {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.splitn(3, ':');
        let mut number = || parts.next()?.parse().ok();
        match (number(), number(), parts.next()) {
            (Some(min), Some(max), Some(name)) if min <= max && !name.is_empty() => {
                Ok(Self { min, max, name: name.into() })
            }
            _ => Err("expected MIN:MAX:NAME, with 0 <= MIN <= MAX"),
        }
    }
}

/// `magnum:role=R1,R2`
#[derive(Clone)]
pub struct Discovery {
    roles: Vec<String>,
}

impl FromStr for Discovery {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let roles = text.strip_prefix("magnum:role=").filter(|roles| !roles.contains(':'));
        let roles = roles.filter(|roles| roles.split(',').all(|role| !role.is_empty()));
        Ok(Self {
            roles: roles.ok_or("expected magnum:role=R1[,R2...]")?.split(',').map(String::from).collect(),
        })
    }
}

pub(super) fn tasks<'a, 'g>(
    snapshot: &Snapshot,
    groups: &'a [Resolved<'g>],
    order: &'a Order,
) -> Planned<Vec<(&'a Resolved<'g>, Task<'a>)>> {
    if let Some(spec) =
        order.specs.iter().find(|spec| !groups.iter().any(|it| it.group().is_called(&spec.name)))
    {
        return Err(format!("--nodes: {}", no_such_group(snapshot, &spec.name)));
    }
    let candidates = match &order.group {
        Some(name) => vec![named(snapshot, groups, name)?],
        None => groups.iter().filter(|it| it.group().source != Source::Deckhouse).collect(),
    };
    let is_hidden = |source: &Option<Source>| match &order.group {
        Some(_) => candidates.iter().any(|it| {
            source.map_or(it.group().source != Source::Vsphere, |source| it.group().source == source)
        }),
        None => *source != Some(Source::Deckhouse),
    };
    if let Some((_, spot)) = source::blind_spots(snapshot).into_iter().find(|(source, _)| is_hidden(source)) {
        return Err(format!("the input is incomplete: {spot}"));
    }
    if candidates.iter().all(|it| it.group().source == Source::Deckhouse)
        && snapshot.vsphere.managed_nodes.is_empty()
    {
        return Err(if groups.is_empty() {
            "the input has no Magnum, kOps or vSphere group"
        } else {
            DECKHOUSE
        }
        .into());
    }

    let chosen: Vec<(&Resolved, Vec<usize>)> = match &order.change {
        Change::Delete(names) => targets(snapshot, &candidates, names)?
            .into_iter()
            .map(|(at, targets)| (candidates[at], targets))
            .collect(),
        _ => candidates
            .into_iter()
            .filter(|it| order.group.is_some() || exclusion(it, order).is_none())
            .map(|it| (it, vec![]))
            .collect(),
    };
    if matches!(order.change, Change::Size(_) | Change::By(_)) && chosen.len() != 1 {
        let names = some_names(chosen.iter().map(|(it, _)| it.group().name.as_str()));
        return Err(if chosen.is_empty() {
            "no group may be planned".into()
        } else {
            format!("choose a group with -g: {names}")
        });
    }
    let task = |(resolved, targets): (&'a Resolved<'g>, _)| match exclusion(resolved, order) {
        Some(reason) => Err(format!("{}: {reason}", resolved.group().name)),
        None => Ok((resolved, Task { change: &order.change, targets, spec: spec_of(resolved, order) })),
    };
    chosen.into_iter().map(task).collect()
}

fn named<'a, 'g>(snapshot: &Snapshot, groups: &'a [Resolved<'g>], name: &str) -> Planned<&'a Resolved<'g>> {
    let mut matches: Vec<_> = groups.iter().filter(|it| it.group().is_called(name)).collect();
    if matches.iter().any(|it| it.group().source != Source::Deckhouse) {
        matches.retain(|it| it.group().source != Source::Deckhouse);
    }
    match matches[..] {
        [] => Err(no_such_group(snapshot, name)),
        [group] => Ok(group),
        _ => Err(format!(
            "{name:?} is ambiguous: {}",
            some_names(matches.iter().map(|it| it.group().name.as_str()))
        )),
    }
}

fn no_such_group(snapshot: &Snapshot, name: &str) -> String {
    let mut magnum = snapshot.magnum.node_groups.values();
    if magnum.any(|it| it.name == name || it.uuid == name || source::magnum::unique_name(it) == name) {
        return format!("{name} has the role master, and a control plane is never scaled");
    }
    let spot = source::blind_spots(snapshot).into_iter().next().map(|(_, spot)| format!("; {spot}"));
    format!("the input has no group {name:?}{}", spot.unwrap_or_default())
}

fn spec_of<'a>(resolved: &Resolved, order: &'a Order) -> Option<&'a StaticSpec> {
    order.specs.iter().rfind(|spec| resolved.group().is_called(&spec.name))
}

/// Why this group may not be planned, if so.
fn exclusion(resolved: &Resolved, order: &Order) -> Option<&'static str> {
    let is_discovered = match resolved {
        Resolved::Kops(it) if it.spec.is_control_plane() => {
            return Some("it is a master group, and a control plane is never scaled");
        }
        // A group that is only listed may well have a maximum, so it stays in and is refused as incomplete.
        Resolved::Magnum(it) if it.spec.max_node_count > 0 || !it.spec.is_shown() => {
            order.discovery.iter().any(|spec| spec.roles.contains(&it.spec.role))
        }
        _ => false,
    };
    let is_open = order.specs.is_empty() && order.discovery.is_empty();
    (!is_open && !is_discovered && spec_of(resolved, order).is_none()).then_some(
        "neither --nodes nor --node-group-auto-discovery selects it (discovery needs a max_node_count)",
    )
}

/// Finds each name among the instances. Heat takes a name that it does not know for the highest minion,
/// so nothing the user typed is ever passed on.
fn targets(
    snapshot: &Snapshot,
    groups: &[&Resolved],
    names: &[String],
) -> Planned<BTreeMap<usize, Vec<usize>>> {
    let mut known: HashMap<String, BTreeSet<(usize, usize)>> = HashMap::new();
    for (group, resolved) in groups.iter().enumerate() {
        for (position, instance) in resolved.group().instances.iter().enumerate() {
            let own = [Some(&*instance.id), instance.server_id, instance.node.map(|node| node.name.as_str())];
            let mut keys: Vec<String> = own.into_iter().flatten().map(id_key).collect();
            if let Resolved::Magnum(it) = resolved {
                keys.extend(id_keys(it.spec, instance));
            }
            keys.into_iter().for_each(|key| _ = known.entry(key).or_default().insert((group, position)));
        }
    }
    let (mut targets, mut taken) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    for name in names {
        let stand_in = snapshot.nodes.get(name).filter(|node| is_stand_in(node));
        let found =
            known.get(&id_key(stand_in.map_or(name, |node| &node.provider_id))).filter(|_| !name.is_empty());
        match Vec::from_iter(found.into_iter().flatten().copied())[..] {
            [] => return Err(not_found(snapshot, groups, name)),
            [(group, position)] if taken.insert((group, position)) => {
                targets.entry(group).or_default().push(position)
            }
            [_] => {}
            _ => return Err(format!("{name:?} is ambiguous: it names several machines")),
        }
    }
    Ok(targets)
}

fn not_found(snapshot: &Snapshot, groups: &[&Resolved], name: &str) -> String {
    let names = some_names(groups.iter().map(|it| it.group().name.as_str()));
    match groups.iter().map(|it| it.group()).find(|group| group.is_skipped()) {
        Some(group) => format!("{}: {}", group.name, super::incomplete(group)),
        None if snapshot.nodes.contains(name) => format!("Node {name} is not a member of {names}"),
        None => format!(
            "{name:?} is not a member of {names}: it matches no Node, instance id or server UUID there"
        ),
    }
}
