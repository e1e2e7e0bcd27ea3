//! Which groups and nodes the user asked for with `-g`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::drain::Subject;
use crate::model::{Acceptance, Concern, Finding, Member};
use crate::pipeline::Assessment;
use crate::text::{nearest_hint, non_empty, some_names};

pub enum Selection {
    All,
    /// The positions of the groups in the assessment, in ascending order.
    Named(Vec<usize>),
}

impl Selection {
    /// Selects the named groups, and the groups of the named nodes. Without names, every group is selected.
    pub fn of_named(named: &Named) -> Self {
        let of_nodes = named.members.iter().map(|&(group, _)| group);
        Self::of(
            named.names,
            named.groups.iter().copied().chain(of_nodes).collect(),
        )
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

    /// Returns the acceptance that ends first, if the finding is accepted for every selected group that it concerns.
    pub fn acceptance_of<'a>(&self, finding: &'a Finding) -> Option<&'a Acceptance> {
        let groups = finding.concerns.groups();
        if groups.is_empty() {
            return finding.acceptance_for(None);
        }
        let selected = groups.iter().filter(|&&position| self.has_group(position));
        let all: Option<Vec<&Acceptance>> = selected
            .map(|&position| finding.acceptance_for(Some(position)))
            .collect();
        all?.into_iter().min_by_key(|acceptance| acceptance.until)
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

/// What the values of `-g` stand for. A group takes precedence over a Node of the same name.
pub struct Named<'a> {
    names: &'a [String],
    pub groups: Vec<usize>,
    pub members: Vec<Subject<'a>>,
}

impl<'a> Named<'a> {
    pub fn resolve(assessment: &'a Assessment<'a>, names: &'a [String]) -> Result<Self> {
        let mut named = Self {
            names,
            groups: Vec::new(),
            members: Vec::new(),
        };
        for name in BTreeSet::from_iter(names) {
            let groups = assessment.groups_called(name);
            if groups.is_empty() {
                let members = assessment.members_called(name);
                ensure!(!members.is_empty(), "{}", no_such_name(assessment, name));
                named.members.extend(members);
            }
            named.groups.extend(groups);
        }
        // A group has aliases, and a Node's machine has a name of its own.
        named.groups.sort_unstable();
        named.groups.dedup();
        named
            .members
            .sort_by_key(|&(group, member)| (group, member.name()));
        named
            .members
            .dedup_by_key(|&mut (group, member)| (group, member.name()));
        Ok(named)
    }
}

fn no_such_name(assessment: &Assessment, name: &str) -> String {
    let groups = || assessment.reports.iter().map(|report| &report.group);
    let group_names = || groups().map(|group| group.name.as_str());
    let node_names = groups().flat_map(|group| group.members_with_nodes().map(Member::name));
    let known = non_empty(some_names(group_names())).unwrap_or("none".into());
    let hint = nearest_hint(name, group_names().chain(node_names));
    format!("the input has no group {name:?}, and no such node; it has {known}{hint}")
}
