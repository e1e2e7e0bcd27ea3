//! What is failing, and is it current?

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use crate::failure::{Cause, Class, Failure, PLACEHOLDER, classify, unwrapped};
use crate::model::MachineListing;
use crate::model::Rank;
use crate::model::Rule;
use crate::model::Waiting;
use crate::model::{Command, ConditionType, Finding, Group, MachineRow, Severity, StatusField};
use crate::status::Report;
use crate::text::{counted, some_names};
use crate::time::{self, Time};

pub static GROUP_ERROR: Rule = Rule {
    code: "GroupError",
    rank: Rank::Failure,
    meaning: "Deckhouse has rejected the NodeGroup's spec, and has put the reason in `status.error`.",
    severities: &[(Severity::Error, "Always.")],
    remedy: "Correct the setting that the message names in the NodeGroup. The change may replace the group's \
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
            failure names the cause.",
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
        "machine-controller-manager is frozen or reports only its placeholder, or the input lacks the \
            objects that would confirm the error.",
    )],
    remedy: "Read the quoted error. Its failure class says what to check.",
    needs: &[],
    waiting: Waiting::MayClear,
    time_limits: &[],
};

/// The failures that have one class and, ids aside, one text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FailureGroup<'a> {
    pub class: Class,
    /// The newest one's, untouched.
    message: &'a str,
    count: usize,
    /// How many of the machines fail still. The other entries are left over.
    current: Option<usize>,
    #[serde(serialize_with = "time::serialize")]
    first_time: Option<Time>,
    #[serde(serialize_with = "time::serialize")]
    last_time: Option<Time>,
    operations: BTreeSet<String>,
    zones: BTreeSet<&'a str>,
    machines: Vec<&'a str>,
    remedy: &'static str,
    #[serde(skip)]
    cause: Cause,
    #[serde(skip)]
    command: Option<&'a Command>,
}

/// Those that say something come first, newest first.
pub fn group_alike<'a>(group: &'a Group) -> Vec<FailureGroup<'a>> {
    let mut alike: BTreeMap<_, Vec<&Failure>> = BTreeMap::new();
    for failure in &group.failures {
        alike.entry(failure.cause()).or_default().push(failure);
    }
    let failing = group.machines().filter(|instance| instance.error.is_some());
    let failing: HashMap<&str, MachineRow> = failing
        .map(|instance| (&*instance.machine.name, instance))
        .collect();

    let mut failure_groups = Vec::new();
    for (cause, failures) in alike {
        let class = cause.class;
        let mut current = failures.len();
        if matches!(
            group.machine_listing,
            MachineListing::WithFailureList | MachineListing::WithFrozenFailureList
        ) {
            current = failures
                .iter()
                .filter(|failure| failing.contains_key(&*failure.name))
                .count();
        }
        let times = failures.iter().filter_map(|failure| failure.time);
        let operations = failures.iter().map(|failure| failure.operation.to_string());
        failure_groups.push(FailureGroup {
            class,
            message: failures.last().map_or("", |newest| &newest.description),
            count: failures.len(),
            current: group.knows(StatusField::Instances).then_some(current),
            first_time: times.clone().min(),
            last_time: times.max(),
            operations: operations
                .filter(|operation| !operation.is_empty())
                .collect(),
            zones: failures
                .iter()
                .filter_map(|failure| failure.zone.as_deref())
                .collect(),
            machines: failures
                .iter()
                .map(|failure| failure.name.as_str())
                .collect(),
            remedy: class.remedy_for(&cause.pattern),
            cause,
            command: failures
                .last()
                .and_then(|newest| failing.get(&*newest.name)?.machine.command.as_ref()),
        });
    }
    failure_groups.sort_by_key(|alike| (!alike.is_informative(), Reverse(alike.last_time)));
    failure_groups
}

impl FailureGroup<'_> {
    fn is_informative(&self) -> bool {
        self.class != Class::Placeholder && !self.message.trim().is_empty()
    }

    fn finding(&self, severity: Severity, now: Time) -> Finding {
        let mut details = Vec::new();
        let text = unwrapped(self.message);
        if !text.is_empty() {
            details.push(text.to_owned());
        }
        details.push(format!(
            "machines: {}",
            some_names(self.machines.iter().copied())
        ));
        let finding = MACHINE_FAILURE
            .finding(severity, self.headline(now))
            .details(details)
            .since(self.first_time);
        let finding = Finding {
            class: Some(self.class),
            ..finding
        };
        if self.current == Some(0) {
            return finding.remedy("No machine fails so now. MCM drops the entry when it next looks at the MachineDeployment.");
        }
        Finding {
            cause: self.is_informative().then(|| self.cause.clone()),
            ..finding.remedy(self.remedy).command(self.command.cloned())
        }
    }

    fn headline(&self, now: Time) -> String {
        let mut headline = format!(
            "{}: {}. {}",
            self.class,
            self.class.meaning(),
            counted(self.count, "machine")
        );
        if self.class != Class::Placeholder && !self.operations.is_empty() {
            let operations: Vec<String> = self
                .operations
                .iter()
                .map(|operation| operation.to_lowercase())
                .collect();
            headline += &format!(" failed to {}", operations.join(" or "));
        }
        if !self.zones.is_empty() {
            headline += &format!(" in {}", some_names(self.zones.iter().copied()));
        }
        if let (Some(first), Some(last)) = (self.first_time, self.last_time) {
            let (first, last) = (time::age(first, now), time::age(last, now));
            if first == last {
                headline += &format!(", {last} ago");
            } else {
                headline += &format!(", first {first} ago, last {last} ago");
            }
        }
        match self.current {
            Some(0) => headline + "; left over",
            Some(current) if current == self.count => headline + "; ongoing",
            Some(current) => format!("{headline}; {current} ongoing"),
            None => headline,
        }
    }
}

pub fn findings(report: &Report, failure_groups: &[FailureGroup], now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    let spec_error = report.group.stored().error.trim();
    if !spec_error.is_empty() {
        let finding = GROUP_ERROR.error("Config: Deckhouse has found a fault in the NodeGroup");
        findings.push(finding.details([spec_error]).remedy(Class::Config.remedy()));
    }
    let has_cause = failure_groups.iter().any(FailureGroup::is_informative);
    for alike in failure_groups {
        let is_error = alike.is_informative() || (alike.class == Class::Placeholder && !has_cause);
        findings.push(alike.finding(
            if is_error {
                Severity::Error
            } else {
                Severity::Info
            },
            now,
        ));
    }
    if spec_error.is_empty() && !has_cause {
        findings.extend(held_error(report));
    }
    findings
}

/// An Error that no failure in the input accounts for.
fn held_error(Report { group, status }: &Report) -> Option<Finding> {
    let computed = status.condition(&ConditionType::Error)?;
    let (error, why) = match computed.holds() {
        Some(_) => (computed, "stands, as MCM reports nothing newer"),
        None => (
            group.stored().condition(&ConditionType::Error)?,
            "is all there is: the input cannot confirm it",
        ),
    };
    let has_own_finding = error.text() == PLACEHOLDER && !group.failures.is_empty();
    if !error.is_true() || has_own_finding {
        return None;
    }
    let class = classify(error.text());
    let finding = ERROR_HELD.error(format!("{class}: the stored Error {why}"));
    Some(
        finding
            .details([unwrapped(error.text())])
            .remedy(class.remedy()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::Operation;
    use crate::model::fixtures::{self, NOW, minutes_ago};

    #[test]
    fn failures_are_told_once_for_each_cause() {
        const QUOTA: &str = "Quota: a cloud quota is used up.";
        for (texts, expected) in [
            (
                &["quota exceeded: 40 of 40"][..],
                vec![format!(
                    "{QUOTA} 1 machine failed to create, 9m ago; ongoing"
                )],
            ),
            (
                &["quota exceeded: 40 of 40", "quota exceeded: 48 of 48"],
                vec![format!(
                    "{QUOTA} 2 machines failed to create, first 9m ago, last 8m ago; ongoing"
                )],
            ),
            (
                &["quota exceeded", PLACEHOLDER],
                vec![
                    format!("{QUOTA} 1 machine failed to create, 9m ago; ongoing"),
                    format!(
                        "Placeholder: {}. 1 machine, 8m ago; ongoing",
                        Class::Placeholder.meaning()
                    ),
                ],
            ),
        ] {
            let mut group = fixtures::group(&[]);
            for (minutes, text) in (0..10).rev().zip(texts) {
                group.failures.push(Failure::new(
                    "m",
                    Operation::Create,
                    *text,
                    minutes_ago(minutes),
                ));
            }
            let headlines: Vec<String> = group_alike(&group)
                .iter()
                .map(|alike| alike.headline(NOW))
                .collect();
            assert_eq!(headlines, expected);
        }
    }
}
