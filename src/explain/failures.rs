//! What is failing, and is it current?

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use crate::failure::{Class, Failure, PLACEHOLDER, classify, unwrapped};
use crate::finding::{Code, Finding, Severity};
use crate::group::{Facet, Group, Source};
use crate::status::{Condition, ERROR, Report};
use crate::text::{counted, some_names};
use crate::time::{self, Time};

/// The failures that have one class and, ids aside, one text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fold<'a> {
    pub class: Class,
    /// The newest one's, untouched.
    message: &'a str,
    count: usize,
    /// How many of the machines fail still. The other entries are left over.
    current: Option<usize>,
    first_time: Option<String>,
    last_time: Option<String>,
    operations: BTreeSet<&'a str>,
    zones: BTreeSet<&'a str>,
    machines: Vec<&'a str>,
    remedy: &'static str,
    #[serde(skip)]
    span: Option<(Time, Time)>,
}

pub fn fold<'a>(group: &'a Group) -> Vec<Fold<'a>> {
    let mut alike: BTreeMap<_, Vec<&Failure>> = BTreeMap::new();
    group
        .failures
        .iter()
        .for_each(|it| alike.entry((it.class(), it.masked())).or_default().push(it));
    let failing: HashSet<&str> = group
        .instances
        .iter()
        .filter(|it| it.error.is_some())
        .map(|it| &*it.name)
        .collect();
    // Only MCM keeps a list apart from its machines; every other failure is read off the thing that fails.
    let is_current =
        |failure: &&&Failure| group.source != Source::Deckhouse || failing.contains(&*failure.name);

    let folds = alike.into_iter().map(|((class, _), failures)| {
        let times = failures.iter().filter_map(|failure| failure.time);
        let span = times.clone().min().zip(times.max());
        Fold {
            class,
            message: failures.last().map_or("", |newest| &newest.description),
            count: failures.len(),
            current: group
                .knows(Facet::Instances)
                .then(|| failures.iter().filter(is_current).count()),
            first_time: span.map(|span| time::format(span.0)),
            last_time: span.map(|span| time::format(span.1)),
            operations: failures
                .iter()
                .map(|it| it.operation.as_str())
                .filter(|it| !it.is_empty())
                .collect(),
            zones: failures
                .iter()
                .filter_map(|failure| failure.zone.as_deref())
                .collect(),
            machines: failures
                .iter()
                .map(|failure| failure.name.as_str())
                .collect(),
            remedy: class.remedy(),
            span,
        }
    });
    let mut folds: Vec<_> = folds.collect();
    folds.sort_by_key(|fold| {
        (
            !fold.is_informative(),
            Reverse(fold.span.map(|span| span.1)),
        )
    });
    folds
}

impl Fold<'_> {
    fn is_informative(&self) -> bool {
        self.class != Class::Placeholder && !self.message.trim().is_empty()
    }

    fn finding(&self, severity: Severity, now: Time) -> Finding {
        let operations: Vec<_> = self
            .operations
            .iter()
            .map(|operation| operation.to_lowercase())
            .collect();
        let mut message = format!(
            "{}: {}. {}",
            self.class,
            self.class.meaning(),
            counted(self.count, "machine")
        );
        if self.class != Class::Placeholder && !operations.is_empty() {
            message += &format!(" failed to {}", operations.join(" or "));
        }
        if !self.zones.is_empty() {
            message += &format!(" in {}", some_names(self.zones.iter().copied()));
        }
        message += &match self
            .span
            .map(|(first, last)| (time::age(first, now), time::age(last, now)))
        {
            Some((first, last)) if first != last => format!(", first {first} ago, last {last} ago"),
            Some((_, last)) => format!(", {last} ago"),
            None => String::new(),
        };
        message += &match self.current {
            Some(0) => "; left over".into(),
            Some(current) if current == self.count => "; ongoing".into(),
            Some(current) => format!("; {current} ongoing"),
            None => String::new(),
        };
        let text = Some(unwrapped(self.message))
            .filter(|text| !text.is_empty())
            .map(String::from);
        let machines = format!("machines: {}", some_names(self.machines.iter().copied()));
        Finding::new(severity, Code::MachineFailure, message)
            .details(text.into_iter().chain([machines]))
            .remedy(self.remedy)
    }
}

pub fn findings(Report { group, status, .. }: &Report, folds: &[Fold], now: Time) -> Vec<Finding> {
    let mut findings = Vec::new();
    let spec_error = group.stored().error.trim();
    if !spec_error.is_empty() {
        let finding = Finding::error(
            Code::GroupError,
            "Config: Deckhouse has found a fault in the NodeGroup",
        );
        findings.push(finding.details([spec_error]).remedy(Class::Config.remedy()));
    }
    let has_cause = folds.iter().any(Fold::is_informative);
    findings.extend(folds.iter().map(|fold| {
        let counts = fold.is_informative() || fold.class == Class::Placeholder && !has_cause;
        fold.finding(
            if counts {
                Severity::Error
            } else {
                Severity::Info
            },
            now,
        )
    }));

    if spec_error.is_empty() && !has_cause {
        findings.extend(stored_error(
            group,
            status.condition(ERROR),
            folds.is_empty(),
        ));
    }
    findings
}

/// An Error that no failure in the input accounts for.
fn stored_error(
    group: &Group,
    computed: Option<&Condition>,
    has_no_failures: bool,
) -> Option<Finding> {
    let computed = computed?;
    let (error, why) = match computed.holds() {
        Some(_) => (computed, "stands, as MCM reports nothing newer"),
        None => (
            group.stored().condition(ERROR)?,
            "is all there is: the input cannot confirm it",
        ),
    };
    if !error.is_true() || error.text() == PLACEHOLDER && !has_no_failures {
        return None;
    }
    let class = classify(error.text());
    let finding = Finding::error(Code::ErrorHeld, format!("{class}: the stored Error {why}"));
    Some(
        finding
            .details([unwrapped(error.text())])
            .remedy(class.remedy()),
    )
}
