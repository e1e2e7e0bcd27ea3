//! A node group as every source describes it to the shared rules.

use std::borrow::Cow;

use serde::Serialize;

use crate::failure::Failure;
use crate::finding::Finding;
use crate::snapshot::{Node, NodeGroup, Pool, StatusMap};
use crate::status::Status;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Deckhouse,
    Magnum,
    Kops,
    Vsphere,
}

impl Source {
    pub const ALL: [Self; 4] = [Self::Deckhouse, Self::Magnum, Self::Kops, Self::Vsphere];

    pub fn name(self) -> &'static str {
        match self {
            Self::Deckhouse => "deckhouse",
            Self::Magnum => "magnum",
            Self::Kops => "kops",
            Self::Vsphere => "vsphere",
        }
    }
}

pub struct Group<'a> {
    pub name: String,
    /// Other names that `-g` takes.
    pub aliases: Vec<&'a str>,
    pub source: Source,
    /// The node type or the role, in the source's own words.
    pub role: &'a str,
    pub node_group: Option<&'a NodeGroup>,
    pub status_map: Option<&'a StatusMap>,
    /// None for a group whose machines nothing creates or removes.
    pub size: Option<Size>,
    pub required: Requirement,
    /// The zones that the group should fill, where it names them.
    pub zones: &'a [String],
    pub members: Vec<Member<'a>>,
    pub instances: Vec<Instance<'a>>,
    pub pools: Vec<&'a Pool>,
    /// Oldest first, once the group is built.
    pub failures: Vec<Failure>,
    /// Any gap keeps the group's status from being written.
    pub gaps: Vec<Gap>,
    /// What to tell the user if a member's `up_to_date` is unknown.
    pub up_to_date_hint: Option<String>,
    /// What only the source can notice.
    pub remarks: Vec<Finding>,
    /// For a provider that deletes a machine without draining its Node: what to do if that hangs.
    pub undrained_deletion: Option<Advice>,
    /// Where the group as a whole is between creation and deletion, if its source keeps that.
    pub lifecycle: Option<&'static str>,
}

pub struct Advice {
    pub remedy: &'static str,
    pub command: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub desired: u32,
    pub min: Option<u32>,
    pub max: Option<u32>,
    pub reached_by: ReachedBy,
}

/// What has to match `desired` before a group stops scaling.
#[derive(Clone, Copy, PartialEq)]
pub enum ReachedBy {
    /// Machines tell little about their progress, so their Nodes are counted.
    Nodes,
    /// The instances have states of their own.
    Instances,
}

/// How many usable nodes make the group Ready, and where that number comes from.
#[derive(Default)]
pub struct Requirement {
    pub nodes: u32,
    pub basis: String,
}

impl Requirement {
    pub fn new(nodes: u32, basis: impl Into<String>) -> Self {
        Self {
            nodes,
            basis: basis.into(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub node: &'a Node,
    pub up_to_date: Option<bool>,
}

#[derive(Clone, Default)]
pub struct Instance<'a> {
    pub id: Cow<'a, str>,
    /// What its failures are filed under.
    pub name: Cow<'a, str>,
    pub server_id: Option<&'a str>,
    pub index: Option<u32>,
    pub state: State,
    /// When it began to be created or deleted.
    pub since: Option<Time>,
    pub error: Option<Box<Failure>>,
    pub node: Option<&'a Node>,
    pub up_to_date: Option<bool>,
    pub zone: Option<&'a str>,
    /// Who made it, where a group's instances differ in that.
    pub node_type: Option<&'static str>,
    pub address: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub enum State {
    #[default]
    Creating,
    Running,
    Stopped,
    Deleting,
}

/// A part of the status that can be unknown while the rest is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Facet {
    Nodes,
    UpToDate,
    Instances,
    Desired,
    Limits,
    Failures,
}

impl Facet {
    pub const ALL: &[Self] = &[
        Self::Nodes,
        Self::UpToDate,
        Self::Instances,
        Self::Desired,
        Self::Limits,
        Self::Failures,
    ];
}

/// Something that the input lacks, and what that leaves unknown.
#[derive(Clone)]
pub struct Gap {
    pub facets: &'static [Facet],
    pub reason: String,
}

impl<'a> Group<'a> {
    pub fn new(name: impl Into<String>, source: Source) -> Self {
        Self {
            name: name.into(),
            aliases: vec![],
            source,
            role: "",
            node_group: None,
            status_map: None,
            size: None,
            required: Requirement::default(),
            zones: &[],
            members: vec![],
            instances: vec![],
            pools: vec![],
            failures: vec![],
            gaps: vec![],
            up_to_date_hint: None,
            remarks: vec![],
            undrained_deletion: None,
            lifecycle: None,
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }

    pub fn stored(&self) -> &'a Status {
        static NONE: Status = Status::EMPTY;
        let in_map = self.status_map.map(|map| &map.stored);
        self.node_group
            .map(|group| &group.stored)
            .or(in_map)
            .unwrap_or(&NONE)
    }

    pub fn lack(&mut self, facets: &'static [Facet], reason: impl Into<Option<String>>) {
        self.gaps
            .extend(reason.into().map(|reason| Gap { facets, reason }));
    }

    pub fn knows(&self, facet: Facet) -> bool {
        !self.gaps.iter().any(|gap| gap.facets.contains(&facet))
    }

    pub fn is_skipped(&self) -> bool {
        !self.gaps.is_empty()
    }

    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> + Clone {
        self.members.iter().map(|member| member.node)
    }

    pub fn names_of(&self, wanted: impl Fn(&Node) -> bool) -> Vec<&'a str> {
        self.nodes()
            .filter(|node| wanted(node))
            .map(|node| node.name.as_str())
            .collect()
    }

    /// For a source whose Nodes and failures are those of its instances.
    pub fn adopt(&mut self, instances: Vec<Instance<'a>>) {
        let member = |it: &Instance<'a>| {
            Some(Member {
                node: it.node?,
                up_to_date: it.up_to_date,
            })
        };
        self.members = instances.iter().filter_map(member).collect();
        self.failures.extend(
            instances
                .iter()
                .filter_map(|instance| instance.error.as_deref().cloned()),
        );
        self.instances = instances;
    }
}

/// A length as a status field holds it.
pub fn count(length: usize) -> u32 {
    saturate(length as u64)
}

pub fn saturate(number: u64) -> u32 {
    number.min(i32::MAX as u64) as u32
}
