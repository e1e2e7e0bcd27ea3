//! One finding as it is printed: its texts are masked, and its command reaches the cluster that was examined.
//!
//! The texts are prepared only when they are asked for, because the overview of a large cluster prints few of them.

use std::borrow::Cow;
use std::rc::Rc;

use chrono::TimeDelta;
use serde::{Serialize, Serializer};

use super::commands::Kubectl;
use crate::failure::{Class, redact};
use crate::model::{Acceptance, Finding, Rule, Severity};
use crate::text::one_line;
use crate::time::{self, Time};

pub struct FindingView<'a> {
    /// This field is private, so that no view can print a text that is not masked.
    finding: &'a Finding,
    kubectl: Rc<Kubectl>,
    pub rule: &'static Rule,
    pub severity: Severity,
    pub class: Option<Class>,
    pub since: Option<Time>,
    /// For a finding that is not one group's own: the groups whose health it counts towards.
    pub groups: Vec<&'a str>,
    /// Whether a finding about the whole cluster already reports the same failure.
    pub is_reported_above: bool,
    pub accepted: Option<Box<AcceptanceView<'a>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AcceptanceView<'a> {
    #[serde(serialize_with = "time::serialize_known")]
    until: Time,
    seconds_left: i64,
    reason: Cow<'a, str>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    code: &'static str,
    severity: Severity,
    message: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "time::serialize"
    )]
    since: Option<Time>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    groups: &'a [&'a str],
    #[serde(skip_serializing_if = "Option::is_none")]
    accepted: Option<&'a AcceptanceView<'a>>,
}

impl<'a> FindingView<'a> {
    pub const ACCEPTED: &'static str = "accepted";

    pub(super) fn new(finding: &'a Finding, kubectl: &Rc<Kubectl>) -> Self {
        Self {
            finding,
            kubectl: Rc::clone(kubectl),
            rule: finding.rule,
            severity: finding.severity,
            class: finding.class,
            since: finding.since,
            groups: Vec::new(),
            is_reported_above: false,
            accepted: None,
        }
    }

    pub(super) fn accepted_by(mut self, acceptance: Option<&'a Acceptance>, now: Time) -> Self {
        self.accepted = acceptance.map(|Acceptance { until, reason }| {
            Box::new(AcceptanceView {
                until: *until,
                seconds_left: (*until - now).num_seconds(),
                reason: redact(reason),
            })
        });
        self
    }

    /// Whether this is an error or a warning that nobody has accepted.
    pub fn is_open(&self) -> bool {
        self.severity != Severity::Info && self.accepted.is_none()
    }

    /// Returns the word that the finding is shown under: its severity, or `accepted`.
    pub fn label(&self) -> &'static str {
        if self.accepted.is_some() {
            Self::ACCEPTED
        } else {
            self.severity.into()
        }
    }

    /// Returns a sentence that says until when the finding is accepted, and why.
    pub fn acceptance(&self) -> Option<String> {
        let accepted = self.accepted.as_ref()?;
        Some(format!(
            "This {} is accepted until {} ({} left): {}",
            self.severity,
            time::format(accepted.until),
            time::length(TimeDelta::seconds(accepted.seconds_left)),
            one_line(&accepted.reason)
        ))
    }

    pub fn message(&self) -> Cow<'a, str> {
        redact(&self.finding.message)
    }

    pub fn details(&self) -> Vec<Cow<'a, str>> {
        let details = self.finding.details.iter();
        details.map(|detail| redact(detail)).collect()
    }

    pub fn remedy(&self) -> Option<Cow<'a, str>> {
        let mut remedy = self.finding.remedy.as_deref().map(Cow::Borrowed);
        if self.finding.command.is_some() && self.command().is_none() {
            *remedy.get_or_insert_default().to_mut() += " No command is shown, because it might reach another cluster. To get one, run explain with --kubeconfig.";
        }
        remedy
    }

    pub fn command(&self) -> Option<String> {
        self.kubectl.to_shell(self.finding.command.as_ref()?)
    }
}

impl Serialize for FindingView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = FindingJson {
            code: self.rule.code,
            severity: self.severity,
            message: self.message(),
            details: self.details(),
            remedy: self.remedy(),
            command: self.command(),
            since: self.since,
            groups: &self.groups,
            accepted: self.accepted.as_deref(),
        };
        json.serialize(serializer)
    }
}
