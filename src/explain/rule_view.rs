//! A rule as `nodegroup-status rules` presents it.

use serde::Serialize;

use crate::model::{Rule, Severity, Waiting};
use crate::time;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleView {
    pub code: &'static str,
    pub meaning: &'static str,
    pub severities: Vec<SeverityView>,
    pub remedy: &'static str,
    needs: Vec<&'static str>,
    waiting: Waiting,
    time_limits: Vec<String>,
}

#[derive(Serialize)]
pub struct SeverityView {
    pub severity: Severity,
    when: &'static str,
}

impl RuleView {
    pub fn new(rule: &Rule) -> Self {
        let severities = rule
            .severities
            .iter()
            .map(|&(severity, when)| SeverityView { severity, when });
        let time_limits = rule
            .time_limits
            .iter()
            .map(|&(limit, purpose)| format!("{} {purpose}.", time::spelled_out(limit)));
        Self {
            code: rule.code,
            meaning: rule.meaning,
            severities: severities.collect(),
            remedy: rule.remedy,
            needs: rule.needs.iter().map(|kind| kind.plural).collect(),
            waiting: rule.waiting,
            time_limits: time_limits.collect(),
        }
    }

    /// Returns all but the code and the meaning, as titled paragraphs. The terminal and the manual show the same ones.
    pub fn paragraphs(&self) -> Vec<(&'static str, String)> {
        let mut paragraphs = Vec::new();
        for own in &self.severities {
            let title = match own.severity {
                Severity::Error => "Error",
                Severity::Warning => "Warning",
                Severity::Info => "Info",
            };
            paragraphs.push((title, own.when.into()));
        }
        for limit in &self.time_limits {
            paragraphs.push(("Time limit", limit.clone()));
        }
        if !self.needs.is_empty() {
            paragraphs.push(("Also reads", format!("{}.", self.needs.join(", "))));
        }
        let waiting = match self.waiting {
            Waiting::Clears => "It normally clears by itself.",
            Waiting::MayClear => "It may clear by itself, but do not count on that.",
            Waiting::DependsOnClass => {
                "Whether it can clear by itself depends on the failure's class."
            }
            Waiting::DoesNotClear => "It stays until somebody acts.",
        };
        paragraphs.push(("If you wait", waiting.into()));
        paragraphs.push(("What to do", self.remedy.into()));
        paragraphs
    }
}
