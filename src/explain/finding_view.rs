//! One finding as it is printed: its texts are masked, and its command reaches the cluster that was examined.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::commands::Kubectl;
use crate::failure::{Class, redact};
use crate::model::{Finding, Rule, Severity};
use crate::time::{self, Time};

#[derive(Serialize)]
pub struct FindingView<'a> {
    #[serde(rename = "code", serialize_with = "serialize_code")]
    pub rule: &'static Rule,
    pub severity: Severity,
    pub message: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "time::serialize"
    )]
    since: Option<Time>,
    /// For a finding that is not one group's own: the groups whose health it counts towards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<&'a str>,
    #[serde(skip)]
    pub class: Option<Class>,
    /// Whether a finding about the whole cluster already reports the same failure.
    #[serde(skip)]
    pub is_reported_above: bool,
}

impl<'a> FindingView<'a> {
    pub(super) fn new(finding: &'a Finding, kubectl: &Kubectl) -> Self {
        let mut remedy = finding.remedy.as_deref().map(Cow::Borrowed);
        let command = finding
            .command
            .as_ref()
            .and_then(|command| kubectl.to_shell(command));
        if finding.command.is_some() && command.is_none() {
            *remedy.get_or_insert_default().to_mut() += " No command is shown, because it might reach another cluster. To get one, run explain with --kubeconfig.";
        }
        Self {
            rule: finding.rule,
            severity: finding.severity,
            message: redact(&finding.message),
            details: finding
                .details
                .iter()
                .map(|detail| redact(detail))
                .collect(),
            remedy,
            command,
            since: finding.since,
            groups: Vec::new(),
            class: finding.class,
            is_reported_above: false,
        }
    }
}

fn serialize_code<S: Serializer>(rule: &Rule, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(rule.code)
}
