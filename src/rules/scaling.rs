//! Where is the scale-up stuck?

use std::collections::{BTreeSet, HashSet};

use super::events::events_about;
use super::pods;
use crate::apis::kubernetes::CLUSTER_EVENT;
use crate::failure::{Cause, classify, unwrapped};
use crate::model::Member;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Severity;
use crate::model::TimeLimits;
use crate::model::Waiting;
use crate::model::{ConditionType, Finding, Group, MachineRow, MachineState, Snapshot};
use crate::status::Report;
use crate::text::{counted, some_names};
use crate::time::{self, Time, is_overdue, lasting};

const MAX_QUOTES: usize = 3;

pub static SCALING_UP: Rule = Rule {
    code: "ScalingUp",
    rank: Rank::Progress,
    meaning: "The group is growing: some machines have no Node yet, or do not exist yet.",
    severities: &[(Severity::Info, "Always.")],
    remedy: "Wait for the machines to join.",
    needs: &[],
    waiting: Waiting::Clears,
    time_limits: &[],
};

pub static SCALE_UP_STUCK: Rule = Rule {
    code: "ScaleUpStuck",
    rank: Rank::Delay,
    meaning: "The group should be growing, but its new machines do not become nodes.",
    severities: &[(
        Severity::Warning,
        "A machine has had no Node for longer than the time limit, or it reports a known cause, or \
            the group has been scaling for that long without a new node.",
    )],
    remedy: "Read the cloud-init log of a new machine, and the log of the machine controller.",
    needs: &[&CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[(
        TimeLimits::DEFAULT.creation,
        "from a machine's creation until its Node registers",
    )],
};

pub static AT_MAX: Rule = Rule {
    code: "AtMax",
    rank: Rank::Progress,
    meaning: "The group, or the whole cluster, has reached its maximum size and cannot grow.",
    severities: &[
        (
            Severity::Warning,
            "cluster-autoscaler has refused to add a node because of a maximum.",
        ),
        (Severity::Info, "No pod is known to be waiting for a node."),
    ],
    remedy: "Raise the group's maximum if the pending pods should run on this group.",
    needs: &[&CLUSTER_EVENT],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn findings(snapshot: &Snapshot, report: &Report, now: Time) -> Vec<Finding> {
    let mut findings = provider_failures(&report.group, now);
    findings.extend(growing(snapshot, report, now));
    findings.extend(at_max(snapshot, report, now));
    findings
}

/// Oldest first.
pub fn in_state<'a>(group: &'a Group, state: MachineState) -> Vec<MachineRow<'a>> {
    let mut instances: Vec<_> = group
        .machines()
        .filter(|instance| instance.state == state)
        .collect();
    instances.sort_by_key(|instance| (instance.since.is_none(), instance.since));
    instances
}

/// What the machine, the objects beside it and their Events say, each once.
fn quotes(snapshot: &Snapshot, instance: MachineRow) -> Vec<String> {
    let mut quotes: Vec<String> = instance
        .error
        .iter()
        .map(|error| unwrapped(&error.description).to_owned())
        .collect();
    let mut add = |quote: String| {
        if !quotes.iter().any(|earlier| earlier.contains(&quote)) {
            quotes.push(quote);
        }
    };
    for (kind, name) in &instance.objects {
        if let Some(event) = events_about(snapshot, kind, name).iter().find(|event| {
            event.is_warning && instance.namespace.is_none_or(|own| own == event.namespace)
        }) {
            add(event.quote());
        }
    }
    for reason in &instance.reasons {
        add(unwrapped(&reason.text).to_owned());
    }
    quotes.sort_by_cached_key(|quote| !classify(quote).names_a_cause());
    quotes.truncate(MAX_QUOTES);
    quotes
}

pub fn describe(snapshot: &Snapshot, instance: MachineRow, doing: &str, now: Time) -> Vec<String> {
    let mut quotes = quotes(snapshot, instance).into_iter();
    let mut first = format!("{}: {doing}{}", instance.name, lasting(instance.since, now));
    if let Some(quote) = quotes.next() {
        first += &format!(": {quote}");
    }
    [first]
        .into_iter()
        .chain(quotes.map(|quote| format!("{}: {quote}", instance.name)))
        .collect()
}

/// Failures that only the provider's own object tells of, so that the status has none.
fn provider_failures(group: &Group, now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut causes = BTreeSet::new();
    for instance in in_state(group, MachineState::Creating)
        .into_iter()
        .filter(|instance| instance.error.is_none())
    {
        let Some(reason) = instance.reasons.iter().find(|reason| reason.is_failure) else {
            continue;
        };
        let class = classify(&reason.text);
        let since = reason.since.or(instance.since);
        let message = format!(
            "{class}: {}. The provider cannot create {}{}",
            class.meaning(),
            instance.name,
            lasting(since, now)
        );
        let cause = Cause::new(class, &reason.text, &instance.name);
        if causes.insert(cause.clone()) {
            let finding = super::MACHINE_FAILURE
                .error(message)
                .details([&reason.text])
                .since(since);
            findings.push(
                finding
                    .caused_by(cause)
                    .remedy(class.remedy_for(&reason.text)),
            );
        }
    }
    findings
}

fn growing(snapshot: &Snapshot, Report { group, status }: &Report, now: Time) -> Option<Finding> {
    status.nodes?;
    let pending = in_state(group, MachineState::Creating);
    let mut not_created = 0;
    if group.size.is_some() {
        let is_scaling = status.holds(&ConditionType::Scaling) != Some(false);
        not_created = if is_scaling {
            let present = if group.shows_machines() {
                status.instances?
            } else {
                status.nodes?
            };
            usize::try_from(status.desired.unwrap_or(0) - present).unwrap_or(0)
        } else {
            0
        };
    }
    if pending.is_empty() && not_created == 0 {
        return None;
    }
    // A failure that the status lists has a finding of its own.
    let listed: HashSet<&str> = group
        .failures
        .iter()
        .map(|failure| failure.name.as_str())
        .collect();
    let has_own_finding = |instance: MachineRow| match instance.error {
        Some(_) => listed.contains(&*instance.name),
        None => instance.reasons.iter().any(|reason| reason.is_failure),
    };
    let (failed, unexplained): (Vec<MachineRow>, Vec<MachineRow>) = pending
        .iter()
        .partition(|&&instance| has_own_finding(instance));

    let mut details: Vec<String> = unexplained
        .iter()
        .flat_map(|&instance| describe(snapshot, instance, "pending", now))
        .collect();
    let class = unexplained
        .iter()
        .flat_map(|&instance| quotes(snapshot, instance))
        .map(|quote| classify(&quote))
        .find(|class| class.names_a_cause());
    details.extend(
        failed
            .iter()
            .map(|instance| format!("{}: pending{}", instance.name, lasting(instance.since, now))),
    );
    if not_created > 0 {
        let state = if group.shows_machines() {
            "not created"
        } else {
            "without a Node"
        };
        details.push(format!("{} {state} yet", counted(not_created, "machine")));
    }
    let mut message = format!(
        "{} still to come",
        counted(pending.len() + not_created, "machine")
    );
    let since = pending.first().and_then(|oldest| oldest.since);
    if let Some(since) = since {
        message += &format!("; the oldest has waited {}", time::age(since, now));
    }
    let is_stuck = |instance: &MachineRow| {
        instance.error.is_some() || is_overdue(instance.since, group.time_limits.creation, now)
    };
    if class.is_some() || unexplained.iter().any(is_stuck) {
        details.extend(nodes_with_other_provider_id(group));
        let remedy = match class {
            Some(class) => class.remedy_for(&details.join(" ")),
            None => {
                "Creation should take under 20 minutes. Read the machine's cloud-init log, and its controller's."
            }
        };
        return Some(
            SCALE_UP_STUCK
                .warning(message)
                .details(details)
                .since(since)
                .remedy(remedy)
                .command(
                    unexplained
                        .first()
                        .and_then(|oldest| oldest.command.clone()),
                ),
        );
    }
    if let Some(since) = scaling_in_vain_since(group, now).filter(|_| failed.is_empty()) {
        let what = if !group.shows_machines() {
            "no node has joined"
        } else if pending.is_empty() {
            "no machine is being made"
        } else {
            "no node has joined for 20 minutes; its young machines may be replaced before they join"
        };
        let message = format!(
            "it has been scaling for at least {}, and {what}",
            time::age(since, now)
        );
        let remedy = "Check that the machine controller runs, and read its log.";
        return Some(
            SCALE_UP_STUCK
                .warning(message)
                .details(details)
                .since(Some(since))
                .remedy(remedy),
        );
    }
    Some(SCALING_UP.info(message).details(details).since(since))
}

/// A long scale-up is sound for as long as nodes keep joining.
fn scaling_in_vain_since(group: &Group, now: Time) -> Option<Time> {
    let since = group.stored().true_since(&ConditionType::Scaling)?;
    let last_progress = group
        .members
        .iter()
        .filter_map(Member::node_created)
        .max()
        .unwrap_or(since)
        .max(since);
    (now - last_progress > group.time_limits.creation).then_some(since)
}

/// A Machine finds its Node by the provider ID, so a Node that has none, or another, is never found.
fn nodes_with_other_provider_id(group: &Group) -> Option<String> {
    let mut names = group.node_names(|member| member.machine.is_none());
    names.truncate(1000);
    (!names.is_empty()).then(|| {
        format!(
            "Nodes whose provider ID is no machine's: {}",
            some_names(names)
        )
    })
}

fn at_max(snapshot: &Snapshot, Report { group, status }: &Report, now: Time) -> Option<Finding> {
    let max = status.max?;
    if status.desired < Some(max) || status.min >= Some(max) {
        return None;
    }
    let message = format!("the group is at its max of {max}, so it cannot grow");
    Some(match pods::refusal_for_max_size(snapshot, group, now) {
        Some(refusal) => AT_MAX
            .warning(message)
            .details([refusal.dated_quote(now)])
            .remedy("Raise the group's maximum if those pods belong on it."),
        None => AT_MAX.info(message),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{self, NOW, minutes_ago};
    use crate::model::{Machine, ReachedBy, Size};
    use crate::status::report;

    #[test]
    fn work_in_progress_becomes_a_warning_at_its_limit() {
        for (state, minutes, expected) in [
            (MachineState::Running, 90, vec![]),
            (MachineState::Creating, 20, vec!["ScalingUp"]),
            (MachineState::Creating, 21, vec!["ScaleUpStuck"]),
        ] {
            let mut group = fixtures::group(&[]);
            group.size = Some(Size {
                reached_by: ReachedBy::Machines,
                ..fixtures::size(1)
            });
            group.members.push(Member::of_machine(
                Machine {
                    state,
                    since: minutes_ago(minutes),
                    ..Machine::default()
                },
                None,
                None,
            ));
            let codes: Vec<&str> = findings(&Snapshot::default(), &report(group, NOW), NOW)
                .iter()
                .map(|finding| finding.rule.code)
                .collect();
            assert_eq!(codes, expected, "{state} for {minutes} minutes");
        }
    }
}
