//! The errors that the cloud or a controller reports for a group.

use std::collections::{BTreeSet, HashMap};

use super::failure_groups::{self, FailureGroup};
use super::machines::in_state;
use crate::failure::{Cause, Class, PLACEHOLDER, classify, unwrapped};
use crate::model::{
    ConditionType, Finding, Group, MachineState, Node, Rank, Retry, Rule, Severity, Waiting,
};
use crate::status::Report;
use crate::text::{counted, some_names};
use crate::time::{self, Time, lasting};

pub static GROUP_ERROR: Rule = Rule {
    code: "GroupError",
    rank: Rank::Failure,
    meaning: "The group's controller has rejected its spec, or cannot apply it. The reason is in a NodeGroup's \
 `status.error`, a MachineSet's `status.errorMessage` or a Worker's `status.lastError`.",
    severities: &[(Severity::Error, "The finding always has this severity.")],
    remedy: "Correct the setting that the message names in the group's spec. The change may replace the group's \
        working machines too.",
    needs: &[],
    waiting: Waiting::DoesNotClear,
    time_limits: &[],
};

pub static MACHINE_FAILURE: Rule = Rule {
    code: "MachineFailure",
    rank: Rank::Failure,
    meaning: "The cloud or the machine controller could not create, update or delete a machine.",
    severities: &[
        (
            Severity::Error,
            "A machine, or the provider's object for it, reports a failure. An entry that \
            machine-controller-manager still lists counts too.",
        ),
        (
            Severity::Info,
            "The failure has no text, or it is machine-controller-manager's placeholder while another \
            failure names the cause. Or the finding only says that a failed machine is preserved.",
        ),
    ],
    remedy: "Read the quoted error. Its failure class says what to check.",
    needs: &[],
    waiting: Waiting::DependsOnClass,
    time_limits: &[],
};

pub static ERROR_HELD: Rule = Rule {
    code: "ErrorHeld",
    rank: Rank::Failure,
    meaning: "The group's stored `Error` condition is True, but no failure in the input accounts for it.",
    severities: &[(
        Severity::Error,
        "machine-controller-manager is frozen, or reports only `Started Machine creation process`, or the \
            input lacks the objects that would show whether the error is over.",
    )],
    remedy: "Read the quoted error. Its failure class says what to check.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

pub fn check(report: &Report, now: Time) -> Vec<Finding> {
    let group = &report.group;
    let mut findings = Vec::new();
    let spec_error = group.stored().error.trim();
    if !spec_error.is_empty() {
        findings.push(
            GROUP_ERROR
                .error("Deckhouse has rejected the NodeGroup's spec")
                .quoted_details([spec_error]),
        );
    }
    let failure_groups = failure_groups::by_cause(group);
    let has_cause = failure_groups.iter().any(FailureGroup::is_informative);
    let failed = group.machines().filter(|row| row.error.is_some());
    let nodes_by_machine: HashMap<&str, &Node> = failed
        .filter_map(|row| Some((&*row.machine.name, row.node?)))
        .collect();
    for alike in &failure_groups {
        let is_error = alike.is_informative() || (alike.class == Class::Placeholder && !has_cause);
        let severity = if is_error {
            Severity::Error
        } else {
            Severity::Info
        };
        let node_of = |name: &&str| nodes_by_machine.get(name).copied();
        findings
            .push(listed_failure(alike, severity, now).due_to(alike.machines.iter().map(node_of)));
    }
    if spec_error.is_empty() && !has_cause {
        findings.extend(held_error(report));
    }
    findings.extend(provider_failures(group, now));
    findings
}

fn listed_failure(alike: &FailureGroup, severity: Severity, now: Time) -> Finding {
    let mut details = Vec::new();
    let text = unwrapped(alike.message);
    if !text.is_empty() {
        details.push(text.to_owned());
    }
    details.push(format!(
        "Machines: {}",
        some_names(alike.machines.iter().copied())
    ));
    if let Some(current @ 1..) = alike.current
        && current < alike.count
    {
        details.push(format!(
            "The error is still present on {current} of these machines."
        ));
    }
    match alike.retry.filter(|_| alike.is_informative()) {
        Some(Retry::Automatic) => details.push("The controller retries by itself.".into()),
        Some(Retry::Never) => details.push(
            "The controller does not retry. A failed machine stays until it is replaced, even after the cause is fixed.".into(),
        ),
        Some(Retry::AfterDeletion) => details.push(
            "The controller does not retry. Once the cause is fixed, delete the failed Machine, and the controller creates a new one.".into(),
        ),
        Some(Retry::AfterPreservation) => details.push(
            "The controller keeps the failed machine on purpose, so that it can be examined, and replaces it when that time ends.".into(),
        ),
        None => {}
    }
    let mut finding = MACHINE_FAILURE
        .finding(severity, headline(alike, now))
        .details(details)
        .quoting(without_names(text, &alike.machines))
        .since(alike.first_time);
    finding.class = Some(alike.class);
    if alike.current == Some(0) {
        return finding.remedy("No machine has this error any more. machine-controller-manager removes the entry when it next reconciles the MachineDeployment.");
    }
    if alike.is_informative() {
        finding.cause = Some(Box::new(alike.cause.clone()));
    }
    finding.remedy(alike.remedy).command(alike.command.cloned())
}

/// A controller gives each attempt a new name, and not every such name can be recognized by its form.
fn without_names(text: &str, machines: &[&str]) -> String {
    let mut words: Vec<&str> = text.split_whitespace().collect();
    for word in &mut words {
        if machines.contains(&word.trim_matches(|character: char| !character.is_alphanumeric())) {
            *word = "*";
        }
    }
    words.join(" ")
}

fn headline(alike: &FailureGroup, now: Time) -> String {
    let mut headline = counted(alike.count, "machine");
    if !alike.zones.is_empty() {
        headline += &format!(" in {}", some_names(alike.zones.iter().copied()));
    }
    headline += match &Vec::from_iter(alike.operations.iter().map(String::as_str))[..] {
        ["Create"] => " could not be created",
        ["Delete"] => " could not be deleted",
        ["Update"] => " could not be updated",
        _ => " failed",
    };
    headline += &alike.class.because();
    let (Some(first), Some(last)) = (alike.first_time, alike.last_time) else {
        return headline;
    };
    let (first, last) = (time::age(first, now), time::age(last, now));
    if first == last {
        format!("{headline}, {last} ago")
    } else {
        format!("{headline}, first {first} ago and last {last} ago")
    }
}

fn held_error(Report { group, status }: &Report) -> Option<Finding> {
    let computed = status.condition(&ConditionType::Error)?;
    let (error, message) = match computed.holds() {
        Some(_) => (
            computed,
            "The group keeps its last error, because machine-controller-manager reports nothing newer",
        ),
        None => (
            group.stored().condition(&ConditionType::Error)?,
            "The group's stored status has an error, and the input cannot show whether it is over",
        ),
    };
    let has_own_finding = error.text() == PLACEHOLDER && !group.failures.is_empty();
    if !error.is_true() || has_own_finding {
        return None;
    }
    Some(
        ERROR_HELD
            .error(message)
            .details([unwrapped(error.text())])
            .quoting_failure(unwrapped(error.text()))
            .remedy(classify(error.text()).remedy()),
    )
}

/// Reports the failures that only the provider's own object shows. The group's status does not list those.
fn provider_failures(group: &Group, now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut causes = BTreeSet::new();
    for machine in in_state(group, MachineState::Creating) {
        let failure = machine.reasons.iter().find(|reason| reason.is_failure);
        let Some(reason) = failure.filter(|_| machine.error.is_none()) else {
            continue;
        };
        let class = classify(&reason.text);
        let cause = Cause::new(class, &reason.text, &machine.name);
        if !causes.insert(cause.clone()) {
            continue;
        }
        let since = reason.since.or(machine.since);
        let message = format!(
            "The provider has been unable to create machine {}{}{}",
            machine.name,
            lasting(since, now),
            class.because()
        );
        let finding = MACHINE_FAILURE
            .error(message)
            .quoted_details([&reason.text])
            .since(since);
        findings.push(
            finding
                .caused_by(cause)
                .remedy(class.remedy_for(&reason.text)),
        );
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::{Failure, Operation};
    use crate::model::fixtures::{self, NOW, summary};
    use crate::model::{MachineListing, Reason, StatusField, Storage};
    use crate::status::report;

    fn group_with_failures(texts: &[&str]) -> Group<'static> {
        let mut group = fixtures::group(&[]);
        for (minutes, text) in (0..10).rev().zip(texts) {
            group.failures.push(Failure::new(
                "m",
                Operation::Create,
                *text,
                fixtures::minutes_ago(minutes),
            ));
        }
        group
    }

    #[test]
    fn each_cause_is_reported_once() {
        for (texts, expected) in [
            (&[][..], ""),
            (
                &["quota exceeded: 40 of 40", "quota exceeded: 48 of 48"],
                "error MachineFailure",
            ),
            (
                &["the disk is full", "the host is off"],
                "error MachineFailure, error MachineFailure",
            ),
            (&[PLACEHOLDER], "error MachineFailure"),
            (
                &["quota exceeded", PLACEHOLDER],
                "error MachineFailure, info MachineFailure",
            ),
            (&[""], "info MachineFailure"),
        ] {
            assert_eq!(
                summary(check(&report(group_with_failures(texts), NOW), NOW)),
                expected,
                "{texts:?}"
            );
        }
    }

    #[test]
    fn the_message_has_the_count_the_cause_and_the_times() {
        let group = group_with_failures(&["quota exceeded: 40 of 40", "quota exceeded: 48 of 48"]);
        assert_eq!(
            check(&report(group, NOW), NOW)[0].message,
            "2 machines could not be created because a cloud quota is used up (Quota), first 9m ago and last 8m ago"
        );
    }

    #[test]
    fn only_a_failure_that_lasts_and_needs_a_person_outlasts_waiting() {
        for (text, listing, expected) in [
            ("quota exceeded", MachineListing::WithOwnFailures, true),
            ("quota exceeded", MachineListing::WithFailureList, false),
            ("too many requests", MachineListing::WithOwnFailures, false),
        ] {
            let mut group = group_with_failures(&[text]);
            group.machine_listing = listing;
            assert_eq!(
                check(&report(group, NOW), NOW)[0].outlasts_waiting(),
                expected,
                "{text} {listing:?}"
            );
        }
    }

    #[test]
    fn a_stored_error_is_reported_while_nothing_replaces_it() {
        const ERROR: &str =
            r#"{"conditions": [{"type": "Error", "status": "True", "message": "quota"}]}"#;
        type Change = fn(&mut Group);
        let situations: [(&str, &str, Change, &str); 4] = [
            ("it has cleared", ERROR, |_| {}, ""),
            (
                "the controller is frozen",
                ERROR,
                |group| group.machine_listing = MachineListing::WithFrozenFailureList,
                "error ErrorHeld",
            ),
            (
                "the failures are unknown",
                ERROR,
                |group| group.mark_unknown(&[StatusField::Failures], String::new()),
                "error ErrorHeld",
            ),
            (
                "the spec is rejected",
                r#"{"error": "no such class"}"#,
                |_| {},
                "error GroupError",
            ),
        ];
        for (situation, stored, change, expected) in situations {
            let stored = fixtures::status_map(stored);
            let mut group = fixtures::group(&[]);
            group.storage = Storage::ConfigMap(Some(&stored));
            change(&mut group);
            assert_eq!(
                summary(check(&report(group, NOW), NOW)),
                expected,
                "{situation}"
            );
        }
    }

    #[test]
    fn different_failures_of_the_provider_stay_apart() {
        for (texts, is_failure, expected) in [
            (["host 1 is off", "host 2 is off"], true, 1),
            (["the host is off", "the disk is full"], true, 2),
            (["the host is off", "the disk is full"], false, 0),
        ] {
            let reasons = texts.map(|text| Reason {
                text: text.into(),
                is_failure,
                since: None,
            });
            let mut group = fixtures::group(&[]);
            for reason in &reasons {
                let mut member = fixtures::machine(MachineState::Creating, 1);
                member.machine.as_mut().unwrap().reasons.push(reason);
                group.members.push(member);
            }
            assert_eq!(provider_failures(&group, NOW).len(), expected, "{texts:?}");
        }
    }
}
