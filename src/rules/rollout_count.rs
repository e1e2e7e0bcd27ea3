//! Counts the nodes that a rollout has finished, and finds out how long they took.

use chrono::TimeDelta;

use crate::model::{
    ConditionType, Group, MachineState, Member, MemberNode, RolloutProgress, Update,
};
use crate::status::Report;
use crate::time::{Time, is_within};

/// In an upgrade, the next node is cordoned within this time after a new one has joined.
const PAUSE_IN_UPGRADE: TimeDelta = TimeDelta::minutes(5);

pub struct Count {
    pub done: i64,
    pub total: i64,
    /// The number of members that are still outdated.
    pub outdated: i64,
    /// None if nothing records when the rollout began.
    pub sample: Option<Sample>,
}

/// Some nodes have finished between two times.
pub struct Sample {
    pub from: Time,
    pub to: Time,
    pub nodes: i64,
}

/// Returns None if the group has no rollout that the input shows.
pub fn count(report: &Report, now: Time) -> Option<Count> {
    let Report { group, status } = report;
    let mut members = Vec::from_iter(&group.members);
    if group.outdated_machines > 0 {
        // The controller only counts the outdated machines. They are the oldest ones.
        members.sort_by_key(|member| created(member));
        let (old, new) = members.split_at(members.len().min(group.outdated_machines as usize));
        return of_replacement(report, old, new, now);
    }
    if status.up_to_date.is_none() {
        let (old, new) = by_kubelet_version(group, now)?;
        return of_replacement(report, &old, &new, now);
    }
    if group.rollout == RolloutProgress::Replacing && group.counted_nodes().is_none() {
        let (old, new): (Vec<_>, Vec<_>) = members
            .iter()
            .partition(|member| member.up_to_date == Some(false));
        return of_replacement(report, &old, &new, now);
    }
    of_update_in_place(report, now)
}

/// A node is done when its replacement is Ready and the node itself is gone. Without a desired size, a surge cannot be told
/// from that, so every Ready replacement counts.
fn of_replacement(report: &Report, old: &[&Member], new: &[&Member], now: Time) -> Option<Count> {
    let total = report.status.desired.or(report.status.nodes)?;
    let ready = new.iter().filter(|member| member.is_ready()).count() as i64;
    let done = ready.min(total - old.len() as i64).max(0);
    if old.is_empty() && done == total {
        return None;
    }
    // A member that is older than an outdated one needed no replacement, so it says nothing about the pace.
    let newest_old = old.iter().filter_map(|member| created(member)).max();
    let mut replacements = Vec::from_iter(new.iter().filter_map(|member| created(member)));
    replacements.retain(|&time| Some(time) > newest_old);
    replacements.sort();
    let nodes = match report.status.desired {
        Some(_) => done - (new.len() - replacements.len()) as i64,
        None => count_followed_replacements(new, &replacements),
    };
    let sample = replacements.first().map(|&from| {
        // The next machine is created when the last node is done.
        let next = usize::try_from(nodes)
            .ok()
            .and_then(|nodes| replacements.get(nodes));
        Sample {
            from,
            to: next.copied().filter(|&time| time > from).unwrap_or(now),
            nodes: nodes.max(0),
        }
    });
    Some(Count {
        done,
        total,
        outdated: old.len() as i64,
        sample,
    })
}

/// Counts the replacements that were Ready before the newest one was created. The others may be a surge, whose old nodes are
/// still to be drained. `replacements` are the sorted times of creation.
fn count_followed_replacements(new: &[&Member], replacements: &[Time]) -> i64 {
    let (first, newest) = (replacements.first().copied(), replacements.last().copied());
    let was_followed = |member: &Member| {
        let ready_since = member.readiness_changed().or(created(member));
        member.is_ready() && created(member) >= first && ready_since < newest
    };
    new.iter().filter(|member| was_followed(member)).count() as i64
}

fn of_update_in_place(Report { group, status }: &Report, now: Time) -> Option<Count> {
    // An outdated node alone shows no rollout. For example, kOps replaces it only when somebody asks for that.
    let awaits_its_turn = |member: &Member| member.update.stage == Some(Update::AWAITED);
    let is_updating = group.rollout != RolloutProgress::None
        || status.holds(&ConditionType::Updating) == Some(true)
        || group.members.iter().any(awaits_its_turn);
    let (up_to_date, total) = (status.up_to_date?, status.nodes?);
    if !is_updating || up_to_date >= total || only_new_nodes_are_outdated(group, now) {
        return None;
    }
    let updated = || {
        group
            .members
            .iter()
            .filter(|member| member.up_to_date == Some(true))
    };
    let done =
        (up_to_date - updated().filter(|member| member.is_not_ready()).count() as i64).max(0);
    // A condition that was not stored before is dated now, however long it has really held.
    let of_status = status
        .true_since(&ConditionType::Updating)
        .filter(|since| since.timestamp() < now.timestamp());
    let sample = of_status.or(group.updating_since).map(|from| {
        // If a node was updated without a restart, nothing records when it finished.
        let restart = |member: &Member| member.readiness_changed().filter(|&time| time > from);
        let restarts: Option<Vec<Time>> = updated()
            .filter(|member| member.is_ready())
            .map(restart)
            .collect();
        Sample {
            from,
            to: restarts.into_iter().flatten().max().unwrap_or(now),
            nodes: done,
        }
    });
    Some(Count {
        done,
        total,
        outdated: total - up_to_date,
        sample,
    })
}

/// A node that has just joined gets its first configuration in the same way as an update, but that is a scale-up.
fn only_new_nodes_are_outdated(group: &Group, now: Time) -> bool {
    let members = |is_up_to_date| {
        group
            .members
            .iter()
            .filter(move |member| member.up_to_date == Some(is_up_to_date))
    };
    let Some(newest_done) = members(true).filter_map(Member::node_created).max() else {
        return false;
    };
    let has_just_joined = |time: Time| {
        time - newest_done > group.time_limits.creation
            && is_within(Some(time), group.time_limits.creation, now)
    };
    members(false).all(|member| member.node_created().is_some_and(has_just_joined))
}

/// Splits the members into those with an older kubelet and those with the newest, if an upgrade is under way. This is all
/// that the Nodes of GKE, EKS and AKS show of one.
fn by_kubelet_version<'a>(
    group: &'a Group,
    now: Time,
) -> Option<(Vec<&'a Member<'a>>, Vec<&'a Member<'a>>)> {
    let versions = Vec::from_iter(
        group
            .members
            .iter()
            .filter_map(|member| Some((member, member.node.map(MemberNode::kubelet_version)?))),
    );
    let first = versions.first()?.1;
    if versions.iter().all(|&(_, version)| version == first) {
        return None;
    }
    let numbers = |version: &str| {
        Vec::from_iter(
            version
                .split(|character: char| !character.is_ascii_digit())
                .filter_map(|part| part.parse::<u64>().ok()),
        )
    };
    let (_, newest) = *versions
        .iter()
        .max_by_key(|(_, version)| numbers(version))?;
    let with = |is_newest| {
        versions
            .iter()
            .filter(move |(_, version)| (*version == newest) == is_newest)
            .map(|&(member, _)| member)
    };
    let is_under_way = with(false).any(|member| member.is_cordoned() || member.is_leaving())
        || with(true).any(|member| is_within(created(member), PAUSE_IN_UPGRADE, now));
    is_under_way.then(|| (with(false).collect(), with(true).collect()))
}

/// Returns None for a machine that is being deleted and has no Node, because its `since` is then the time of the deletion.
fn created(member: &Member) -> Option<Time> {
    let machine = member
        .machine
        .as_ref()
        .filter(|machine| machine.state != MachineState::Deleting);
    machine
        .and_then(|machine| machine.since)
        .or(member.node_created())
}
