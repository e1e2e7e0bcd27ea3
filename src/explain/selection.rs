//! Which groups the user asked for with `-g`.

use anyhow::{Result, bail};

use crate::model::{Concern, Finding};
use crate::pipeline::Assessment;
use crate::text::{some_names, suggestion};

pub enum Selection {
    All,
    /// The positions of the groups in the assessment, in ascending order.
    Named(Vec<usize>),
}

impl Selection {
    /// Each name must be a group's or a Node's. Without names, every group is selected.
    pub fn by_names(assessment: &Assessment, names: &[String]) -> Result<Self> {
        let mut positions = Vec::new();
        for name in names {
            let mut meant = assessment.groups_called(name);
            if meant.is_empty() {
                meant = groups_with_node(assessment, name);
            }
            if meant.is_empty() {
                let all = || {
                    assessment
                        .reports
                        .iter()
                        .map(|report| report.group.name.as_str())
                };
                let known = if assessment.reports.is_empty() {
                    "none".into()
                } else {
                    some_names(all())
                };
                bail!(
                    "the input has no group {name:?}; it has {known}{}",
                    suggestion(name, all())
                );
            }
            positions.extend(meant);
        }
        Ok(Self::of(names, positions))
    }

    /// Ignores a name that no group has. A command that follows a group over time may start before the group exists.
    pub fn by_present_names(assessment: &Assessment, names: &[String]) -> Self {
        Self::of(
            names,
            names
                .iter()
                .flat_map(|name| assessment.groups_called(name))
                .collect(),
        )
    }

    fn of(names: &[String], mut positions: Vec<usize>) -> Self {
        if names.is_empty() {
            return Self::All;
        }
        positions.sort_unstable();
        positions.dedup();
        Self::Named(positions)
    }

    pub fn has_group(&self, position: usize) -> bool {
        match self {
            Self::All => true,
            Self::Named(positions) => positions.binary_search(&position).is_ok(),
        }
    }

    pub fn has_finding(&self, finding: &Finding) -> bool {
        match &finding.concerns {
            Concern::AnyGroup => true,
            Concern::NoGroup => matches!(self, Self::All),
            concern => concern
                .groups()
                .iter()
                .any(|&position| self.has_group(position)),
        }
    }
}

fn groups_with_node(assessment: &Assessment, node_name: &str) -> Vec<usize> {
    let mut positions = Vec::new();
    for (position, report) in assessment.reports.iter().enumerate() {
        if report
            .group
            .members_with_nodes()
            .any(|member| member.name() == node_name)
        {
            positions.push(position);
        }
    }
    positions
}
